// The comparison behind every CPU check.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "mvnsim/device.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {

/// What the order of summation can change in a sum of products, relative to the sum of their magnitudes.
template <class Real>
double rounding(Index terms) {
  return static_cast<double>(terms + 2) * std::numeric_limits<Real>::epsilon();
}

/// Throws CheckFailed, with what(), unless the device's value is the CPU's to within `bound`.
template <class Describe>
void require_close(double theirs, double ours, double bound, Device device, Describe what) {
  if (theirs == ours || (std::isnan(theirs) && std::isnan(ours))) return;
  if (std::isfinite(theirs) && std::isfinite(ours) && std::abs(theirs - ours) <= bound) return;
  throw CheckFailed(fmt::format("the CPU check failed: {} is {} on {} but {} on the CPU, and rounding explains {:.1e}",
                                what(), theirs, device.info().id, ours, bound));
}

}  // namespace mvnsim
