// The CPU's check of a device's results.
#pragma once

#include "mvnsim/config.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/parent.hpp"
#include "mvnsim/view.hpp"
#include "mvnsim/wishart.hpp"

namespace mvnsim {

/// Recomputes a spread of rows on the CPU with the device's own factor. Every function throws CheckFailed, naming the
/// value, if the two differ by more than rounding explains. Views may be on either device.
template <class Real>
class MVNSIM_API CpuCheck {
 public:
  /// Checks that the factor times its transpose gives the covariance.
  explicit CpuCheck(const Normal<Real>& normal);

  /// Checks up to `rows` evenly spread rows, the first and last among them.
  void check_draws(MatrixView<const Real> draws, Position where, Index rows);

  /// The same for log-densities. The first call also checks the inverse of the factor.
  void check_logpdf(MatrixView<const Real> points, VectorView<const Real> values, Index rows, double point_epsilon = 0);

  /// Checks the mean and covariance that the distribution's device computes for `rows`, which must be on it.
  void check_moments(MatrixView<const Real> rows);

  /// The same as check_draws() for the draws, or their factors, of a distribution that has this one as its scale.
  void check_wishart(const WishartFamily<Real>& wishart, MatrixView<const Real> draws, Position where, Index count,
                     bool as_factors = false);

  /// The same for its log-densities. Matrices so near to singular that rounding decides the result are passed over.
  void check_wishart_logpdf(const WishartFamily<Real>& wishart, MatrixView<const Real> matrices,
                            VectorView<const Real> values, Index count);

  /// The same for the sample_statistics() of a parent that has these moments.
  void check_statistics(const Parent<Real>& parent, Index n, MatrixView<const Real> means,
                        MatrixView<const Real> covariances, Position where, Index count);

  [[nodiscard]] Index rows_checked() const { return rows_checked_; }

 private:
  Normal<Real> on_cpu_;
  Device device_;
  Index rows_checked_ = 0;
  bool inverse_checked_ = false;
};

extern template class CpuCheck<float>;
extern template class CpuCheck<double>;

}  // namespace mvnsim
