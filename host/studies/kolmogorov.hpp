// The Kolmogorov distance of a histogram from a continuous law.
#pragma once

#include <functional>
#include <span>

#include "mvnsim/config.hpp"
#include "mvnsim/estimate.hpp"

namespace mvnsim {

/// The largest gap at an edge between bins, where cdf(i) is the law's probability of the bins before bin i. That falls
/// short of the exact distance by less than the law's probability of one bin. The standard error is that of the gap at
/// this one edge, and holds only well above the noise floor.
Estimate kolmogorov_distance(std::span<const Index> counts, const std::function<double(int edge)>& cdf);

}  // namespace mvnsim
