// The bins of a histogram.
#pragma once

#include "kernels/common/lane.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim {

/// Equal bins over one column of a table. The first and last reach to infinity, and NaN has one more after them.
struct Bins {
  /// With the bin for NaN, the counts fill 48 KiB of a card's shared memory.
  static constexpr int max_count = 12287;

  int column;
  int count;
  double scale;  ///< x falls in the bin that is the whole part of scale·x + offset.
  double offset;

  [[nodiscard]] MVNSIM_INLINE int of(double x) const {
    const double place = scale * x + offset;
    if (is_nan(place)) return count;
    const double last = count - 1;
    const double capped = place < last ? place : last;
    return static_cast<int>(capped > 0 ? capped : 0);
  }
};

}  // namespace mvnsim
