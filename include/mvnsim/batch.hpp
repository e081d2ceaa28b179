// Many normal distributions of one dimension.
#pragma once

#include <memory>

#include "mvnsim/array.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

struct BatchModel;

/// Each member follows Normal's rules, and may be singular. It computes in float64. An array of draws or points has the
/// same number of rows for each member, with those of one member together.
template <class Real>
class MVNSIM_API NormalBatch {
 public:
  /// A row of p and a row of p² for each member, in host memory. `epsilon` is the relative precision of the
  /// covariances. Throws InvalidArgument, naming the first bad member.
  NormalBatch(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon = 0x1p-52,
              Device device = {});

  [[nodiscard]] Device device() const;
  [[nodiscard]] Index size() const;
  [[nodiscard]] Index dim() const;
  /// Both are in host memory. A triangle is that of a covariance, row by row.
  [[nodiscard]] MatrixView<const double> means() const;
  [[nodiscard]] MatrixView<const double> lower_triangles() const;

  /// Draw i of member b takes the standard normals of row (where.first + i)·size() + b of the stream.
  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  void logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;

 private:
  std::shared_ptr<const BatchModel> model_;
};

}  // namespace mvnsim
