// Normal distributions whose covariance is diagonal, or diagonal plus low rank.
#pragma once

#include <memory>

#include "mvnsim/array.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

inline constexpr Index max_low_rank_dim = Index{1} << 24;

class LowRankModel;

/// N(mean, W·Wᵀ + diag(variances)), at a cost of O(p·k) for each row. Its calls are as Normal's, and compute in
/// float64.
template <class Real>
class MVNSIM_API LowRankNormal {
 public:
  /// The parameters are copied from host memory. W is p by k, or empty. Variances may be zero.
  LowRankNormal(VectorView<const double> mean, MatrixView<const double> loadings, VectorView<const double> variances,
                Device device = {});

  [[nodiscard]] LowRankNormal<double> in_float64() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] Index dim() const;
  /// The first call of these two or of a density does O(p·k²) work on the host.
  [[nodiscard]] Index rank() const;
  [[nodiscard]] double log_det() const;

  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample(Index n, Position where) const;
  void logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;
  void mahalanobis2(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;
  void grad_logpdf(MatrixView<const Real> points, MatrixView<Real> out, Stream stream = {}) const;

 private:
  template <class>
  friend class LowRankNormal;
  explicit LowRankNormal(std::shared_ptr<const LowRankModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const LowRankModel> model_;
};

}  // namespace mvnsim
