// The probability of a box that needs no simulation.
#pragma once

#include <optional>

#include "host/integration/box.hpp"

namespace mvnsim {

/// Its logarithm, if it is impossible, or has rank 0 or 1, or bounds two variables.
std::optional<double> log_probability_by_quadrature(const Box& box);

}  // namespace mvnsim
