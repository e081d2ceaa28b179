// The inverse of a covariance W·Wᵀ + D, in O(p·k) numbers.
//
// With y = W·f + noise, let f be the likeliest factors for a point y. Its squared distance is then ‖f‖² plus that of
// the residual y - W·f under D. Unlike Woodbury's difference, that sum does not cancel when D is small.
#pragma once

#include "host/runtime/eigen.hpp"

namespace mvnsim {

struct FactorScores {
  /// `loadings` is Wᵀ, with a row for each factor.
  FactorScores(MatrixView<const double> loadings, const Eigen::VectorXd& variances);

  RowMajor scores;  ///< f = scores·y
  /// The variances, with zero for those that are lost in the rounding of a residual.
  Eigen::VectorXd noise;
  Index rank = 0;
  double log_det = 0;
  /// The largest standard deviation, on the correlation scale, that was taken as zero.
  double dropped = 0;
};

}  // namespace mvnsim
