// The Wishart and inverse Wishart distributions, with SciPy's parameters.
#pragma once

#include <memory>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

template <class Real>
class WishartOnDevice;

/// What Wishart and InverseWishart share. Immutable, cheap to copy, and safe to share among threads.
///
/// An array of n matrices has n rows of p² values. Views are as for Normal, and calls are asynchronous on a GPU, except
/// that the first of each kind prepares it. Matrix i is a function of the seed and i alone.
template <class Real>
class MVNSIM_API WishartFamily {
 public:
  /// The same distribution with the very same factor of its scale, on another device.
  [[nodiscard]] WishartFamily on(Device device) const;

  [[nodiscard]] Device device() const { return scale().device(); }
  [[nodiscard]] Index dim() const { return scale().dim(); }
  [[nodiscard]] double df() const;
  [[nodiscard]] bool is_inverse() const;
  /// The normal distribution whose covariance is the scale matrix.
  [[nodiscard]] const Normal<Real>& scale() const;
  /// That of a draw, but for underflow.
  [[nodiscard]] Index rank() const;

  /// In host memory. Each throws InvalidArgument if df is too small for it to exist. variance() is entry by entry.
  [[nodiscard]] Matrix<double> mean() const;
  [[nodiscard]] Matrix<double> variance() const;
  [[nodiscard]] Matrix<double> mode() const;

  /// As Normal::prepare().
  void prepare() const;

  /// Writes matrices [where.first, where.first + out.rows()) of the sequence for `where.seed`. They are exactly
  /// symmetric, and are never redrawn: with df just above p - 1, some underflow to singular, or overflow.
  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample(Index n, Position where, Stream stream = {}) const;

  /// The same draws as factors F, with the draw F·Fᵀ. They are its Cholesky factors, unless the scale is singular, and
  /// keep their accuracy where a draw is nearly singular.
  void sample_factors(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample_factors(Index n, Position where, Stream stream = {}) const;

  /// Computed in float64. NaN for a matrix with a NaN, and -∞ for one that is not symmetric and positive definite.
  /// Throws InvalidArgument if the draws are singular, since they then have no density.
  void logpdf(MatrixView<const Real> matrices, VectorView<Real> out, Stream stream = {}) const;
  [[nodiscard]] Vector<Real> logpdf(MatrixView<const Real> matrices, Stream stream = {}) const;

 protected:
  WishartFamily(double df, const Normal<Real>& scale, bool inverse);
  WishartFamily(double df, MatrixView<const double> scale, Device device, bool inverse);

 private:
  std::shared_ptr<const WishartOnDevice<Real>> resident_;
};

/// The law of Σ xᵢ·xᵢᵀ over df draws of N(0, scale). df is any real number above p - 1, or a smaller whole number,
/// which gives singular draws. The scale is judged as a covariance, and may be singular.
template <class Real>
class Wishart : public WishartFamily<Real> {
 public:
  Wishart(double df, MatrixView<const double> scale, Device device = {})
      : WishartFamily<Real>(df, scale, device, false) {}
  /// Takes the covariance, its factor and the device of `scale`.
  Wishart(double df, const Normal<Real>& scale) : WishartFamily<Real>(df, scale, false) {}
};

/// The law of the inverse of a Wishart(df, scale⁻¹) matrix. df is above p - 1, and the scale has full rank.
template <class Real>
class InverseWishart : public WishartFamily<Real> {
 public:
  InverseWishart(double df, MatrixView<const double> scale, Device device = {})
      : WishartFamily<Real>(df, scale, device, true) {}
  InverseWishart(double df, const Normal<Real>& scale) : WishartFamily<Real>(df, scale, true) {}
};

extern template class WishartFamily<float>;
extern template class WishartFamily<double>;

}  // namespace mvnsim
