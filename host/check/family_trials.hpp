// Jobs with known answers for the estimates and the relatives of the normal. `mvnsim check` runs them small, and
// `mvnsim bench` large. All are in float64.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "host/check/reference.hpp"

namespace mvnsim::reference {

inline constexpr std::array family_operations{"gradient", "student",     "truncated", "low_rank",
                                              "batch",    "probability", "expect",    "risk"};

struct Trial {
  std::function<void()> run;
  /// Of the last run, as a fraction of what rounding or chance explains.
  std::function<double()> error;
  Index values;
};

/// It makes about this many values. `parameters` and `expected` must outlive it.
Trial family_trial(std::string_view operation, const Example& parameters, const Distribution& expected, Device device,
                   Index values, std::uint64_t seed);

}  // namespace mvnsim::reference
