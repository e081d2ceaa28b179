// The multivariate Student t distribution.
#pragma once

#include <memory>

#include "mvnsim/array.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

struct StudentDraws;

/// The law of μ + (Y - μ)·√(df/χ²), where Y is normal. Its calls are as Normal's. Draws are made in float64, and Y is
/// then the normal's own draw for that seed and row.
template <class Real>
class MVNSIM_API StudentT {
 public:
  /// The normal's covariance is the scale matrix, and may be singular. `df` must be positive and finite.
  StudentT(double df, const Normal<Real>& scale);

  [[nodiscard]] StudentT<double> in_float64() const { return {df_, scale_.in_float64()}; }
  [[nodiscard]] double df() const { return df_; }
  [[nodiscard]] const Normal<Real>& scale() const { return scale_; }
  [[nodiscard]] Device device() const { return scale_.device(); }
  [[nodiscard]] Index dim() const { return scale_.dim(); }

  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample(Index n, Position where) const;
  void logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;

 private:
  double df_;
  Normal<Real> scale_;
  std::shared_ptr<const StudentDraws> draws_;
};

}  // namespace mvnsim
