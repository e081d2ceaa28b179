// Convergence rates: the slope of a quantity's logarithm on that of the sample size.
#pragma once

#include <optional>
#include <vector>

#include "mvnsim/config.hpp"
#include "mvnsim/estimate.hpp"

namespace mvnsim {

struct RatePoint {
  Index n;
  Estimate estimate;
};

/// By least squares on the points above `floor` and above their own error, if there are three or more.
std::optional<Estimate> fit_rate(std::vector<RatePoint> points, double floor);

}  // namespace mvnsim
