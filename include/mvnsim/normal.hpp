// The multivariate normal distribution.
#pragma once

#include <memory>
#include <optional>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

template <class Real>
class NormalOnDevice;
class NormalModel;

/// The largest dimension that is accepted. A dense covariance of this size takes 8 GiB.
inline constexpr Index max_dim = 32768;
/// The largest dimension of a job that makes a matrix for each draw or replicate.
inline constexpr Index max_matrix_dim = 8192;

/// Throws InvalidArgument above max_dim, and OutOfMemory if this machine cannot hold a covariance of that size with its
/// factors. Normal's constructor does the same; this tells before the matrix is built.
MVNSIM_API void check_dimension(Index dim);

struct DensityOptions {
  Stream stream = {};
  /// The relative rounding error of the points, if they were once stored less precisely than they are now. It widens
  /// the support of a singular distribution, and has no other effect.
  double point_epsilon = 0;
};

/// N(mean, covariance), computed in float or double on one device. Immutable, cheap to copy, and safe to share among
/// threads.
///
/// Calls that take views throw InvalidArgument unless they have the right shape and are on this device. On a GPU they
/// are asynchronous. An output must not overlap an input.
template <class Real>
class MVNSIM_API Normal {
 public:
  /// Factors the covariance in float64, judging it at the precision of its own type (see docs/covariances.md). It may
  /// be singular. Both inputs are copied, from any device. Throws InvalidArgument, naming the entry or eigenvalue, if
  /// it is not a covariance matrix.
  Normal(VectorView<const double> mean, MatrixView<const double> covariance, Device device = {});
  Normal(VectorView<const float> mean, MatrixView<const float> covariance, Device device = {});

  /// For a covariance that was once stored less precisely than it is now: `epsilon` is its relative rounding error.
  Normal(VectorView<const double> mean, MatrixView<const double> covariance, double epsilon, Device device = {});

  /// From a lower triangular L with L·Lᵀ = covariance, in O(p²). With a positive diagonal it has full rank, however
  /// ill-conditioned it is.
  static Normal from_cholesky(VectorView<const double> mean, MatrixView<const double> factor, Device device = {});
  /// From the inverse of the covariance, which must be positive definite.
  static Normal from_precision(VectorView<const double> mean, MatrixView<const double> precision,
                               double epsilon = 0x1p-52, Device device = {});

  /// The same distribution with the very same factor, on another device or in the other precision.
  [[nodiscard]] Normal on(Device device) const;
  [[nodiscard]] Normal<double> in_float64() const;
  /// With the factor() that another processor made of this covariance, so that both give the same draws. Throws
  /// InvalidArgument unless both are Cholesky factors, and their rows have the same lengths but for rounding.
  [[nodiscard]] Normal with_factor(MatrixView<const double> factor) const;

  [[nodiscard]] Device device() const;
  [[nodiscard]] Index dim() const;
  [[nodiscard]] Index rank() const;
  /// The logarithm of the determinant; if singular, of the product of the nonzero eigenvalues.
  [[nodiscard]] double log_det() const;
  /// The correlation matrix's smallest eigenvalue, where the rank had to be decided from the eigenvalues.
  [[nodiscard]] std::optional<double> smallest_eigenvalue() const;

  /// The relative precision at which the covariance was judged.
  [[nodiscard]] double epsilon() const;

  /// These three are in host memory, and last as long as this object or a copy.
  [[nodiscard]] VectorView<const double> mean() const;
  [[nodiscard]] MatrixView<const double> covariance() const;
  /// A square L with L·Lᵀ = covariance. It is the Cholesky factor unless the correlation matrix is singular.
  [[nodiscard]] MatrixView<const double> factor() const;
  /// Its lower triangular inverse, which the first call makes. Throws InvalidArgument if the covariance is singular.
  [[nodiscard]] MatrixView<const double> inverse_factor() const;
  /// The log-density at the mean.
  [[nodiscard]] double log_peak() const;

  /// Does now all that a first call would have to wait for. After it, the calls on views only queue work, and can be
  /// captured in a CUDA graph.
  void prepare() const;

  /// Writes rows [where.first, where.first + out.rows()) of the sequence for `where.seed`.
  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample(Index n, Position where, Stream stream = {}) const;

  /// The log-density of each row: NaN if the row has a NaN, and -∞ if it has an infinity or is off the support.
  /// The first density or distance of a distribution also inverts its factor, and waits for that.
  void logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;
  [[nodiscard]] Vector<Real> logpdf(MatrixView<const Real> points, DensityOptions options = {}) const;

  /// The squared Mahalanobis distance of each row: NaN where logpdf() is, and +∞ where logpdf() is -∞.
  void mahalanobis2(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options = {}) const;
  [[nodiscard]] Vector<Real> mahalanobis2(MatrixView<const Real> points, DensityOptions options = {}) const;

  /// Writes the gradient of the log-density at each row, -Σ⁻¹·(x - mean). If Σ is singular, only its part along the
  /// support has a meaning, and the support is not tested. The first call makes the inverse, and waits for that.
  void grad_logpdf(MatrixView<const Real> points, MatrixView<Real> out, Stream stream = {}) const;

  /// For the library's own use.
  [[nodiscard]] const NormalModel& model() const;

 private:
  template <class>
  friend class Normal;

  Normal(std::shared_ptr<const NormalModel> model, Device device);

  std::shared_ptr<const NormalOnDevice<Real>> resident_;
};

extern template class Normal<float>;
extern template class Normal<double>;

}  // namespace mvnsim
