// A normal distribution's parameters and factors, in float64 in host memory. docs/covariances.md gives the rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <optional>

#include "host/runtime/lazy.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/array.hpp"

namespace mvnsim {

class NormalModel {
 public:
  /// `precision` is the relative rounding error of the covariance's entries. `device` does the factoring.
  template <class Input>
  NormalModel(VectorView<const Input> given_mean, MatrixView<const Input> given_covariance, double precision,
              Device device);

  /// From a lower triangular factor with a positive diagonal, and a finite mean of its size.
  NormalModel(Vector<double> given_mean, Matrix<double> lower, Device device);

  /// As Normal::with_factor.
  NormalModel(const NormalModel& other, Matrix<double> lower);

  [[nodiscard]] Index dim() const { return mean.size(); }
  [[nodiscard]] bool is_singular() const { return rank < dim(); }

  /// Beside a given factor, the first call makes it.
  [[nodiscard]] MatrixView<const double> covariance() const;

  /// W, of the factor's shape, with ‖W·(x - mean)‖² the squared distance of x on the support. The first call makes it.
  [[nodiscard]] MatrixView<const double> whitener() const;

  /// The log-density at the mean.
  [[nodiscard]] double log_peak() const;

  /// How far from the support, in standard deviations, the eigenvalues that count as zero can put a point.
  [[nodiscard]] double support_slack() const {
    return (6 + std::sqrt(static_cast<double>(dim() - rank))) * std::sqrt(cut);
  }

  /// The functor that tests points against the support, given copies of `mean` and `inverse_sd` on their device.
  template <class Real>
  [[nodiscard]] TestSupport<Real> support_test(MatrixView<const Real> points, VectorView<Real> values,
                                               VectorView<const double> means, VectorView<const double> inverse_sds,
                                               double point_epsilon, Real inside, Real outside) const {
    const double rounding = std::max<double>(point_epsilon, std::numeric_limits<Real>::epsilon());
    return {points, means, inverse_sds, values, null_space.rows() > 0, support_slack(), rounding, inside, outside};
  }

  Vector<double> mean;
  Vector<double> sd;
  Vector<double> inverse_sd;  ///< Zero for a constant coordinate.
  Matrix<double> factor;
  Shape shape = Shape::lower_triangular;
  Matrix<double> null_space;  ///< As in EigenFactors; it has no rows beside a Cholesky factor.
  Index rank = 0;
  double log_det = 0;
  double cut = 0;
  double epsilon;  ///< The precision at which the covariance was judged.
  std::optional<double> smallest_eigenvalue;
  bool is_well_conditioned = false;  ///< Known to have no correlation eigenvalue below about 0.001.

 private:
  void factorise();

  Device device_;
  mutable std::mutex whitener_mutex_;
  mutable Matrix<double> whitener_;
  Matrix<double> covariance_;
  Lazy<Matrix<double>> factor_product_;
};

}  // namespace mvnsim
