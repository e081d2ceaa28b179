// How a quadratic form becomes a log-density or a distance.
#pragma once

#include <cmath>

#include "kernels/common/lane.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// values[i] = fma(scale, q, offset), where the offset is the one given or the value that is there.
template <class Real>
struct FormOutput {
  VectorView<Real> values;
  Real scale = 1;
  Real offset = 0;
  bool add_to_values = false;

  [[nodiscard]] MVNSIM_INLINE FormOutput slice(Index begin, Index end) const {
    return {values.slice(begin, end), scale, offset, add_to_values};
  }

  /// An infinite coordinate turns q into NaN, through 0·∞ or ∞ - ∞, although that point is simply infinitely far.
  MVNSIM_INLINE void write(Index row, Real q, const MatrixView<const Real>& points) const {
    if (is_nan(q)) [[unlikely]] {
      Index j = 0;
      MVNSIM_ROLLED
      while (j < points.cols() && !is_nan(points(row, j))) ++j;
      q = static_cast<Real>(j < points.cols() ? NAN : INFINITY);
    }
    values[row] = random::ScalarArithmetic::fma(scale, q, add_to_values ? values[row] : offset);
  }
};

}  // namespace mvnsim
