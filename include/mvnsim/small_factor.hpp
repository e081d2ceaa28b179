// A small triangular matrix and a mean, applied to one row in registers. Header-only.
#pragma once

#include "mvnsim/config.hpp"
#include "mvnsim/random/scalar_lane.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// The arithmetic of our kernels for small p, and of NormalView. Its bits do not depend on the compiler's flags.
template <class Real, int P>
class SmallFactor {
 public:
  SmallFactor() = default;

  /// From host memory.
  SmallFactor(MatrixView<const double> lower, VectorView<const double> mean) {
    for (int i = 0; i < P; ++i) {
      mean_[i] = static_cast<Real>(mean[i]);
      for (int j = 0; j <= i; ++j) lower_[i * (i + 1) / 2 + j] = static_cast<Real>(lower(i, j));
    }
  }

  /// x = A·z + μ
  MVNSIM_INLINE void transform(const Real* z, Real (&x)[P]) const {
    MVNSIM_UNROLL
    for (int i = 0; i < P; ++i) x[i] = Exact::add(output(i, z), mean_[i]);
  }

  /// ‖A·(x - μ)‖²
  [[nodiscard]] MVNSIM_INLINE Real quadratic_form(const Real* x) const {
    Real centred[P];
    MVNSIM_UNROLL
    for (int j = 0; j < P; ++j) centred[j] = Exact::sub(x[j], mean_[j]);
    Real sum = 0;
    MVNSIM_UNROLL
    for (int i = 0; i < P; ++i) {
      const Real y = output(i, centred);
      sum = Exact::fma(y, y, sum);
    }
    return sum;
  }

 private:
  using Exact = random::ScalarArithmetic;

  [[nodiscard]] MVNSIM_INLINE Real output(int i, const Real* x) const {
    Real sum = 0;
    MVNSIM_UNROLL
    for (int j = 0; j <= i; ++j) sum = Exact::fma(lower_[i * (i + 1) / 2 + j], x[j], sum);
    return sum;
  }

  Real lower_[P * (P + 1) / 2] = {};
  Real mean_[P] = {};
};

}  // namespace mvnsim
