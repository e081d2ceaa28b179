// A Monte Carlo answer.
#pragma once

namespace mvnsim {

struct Estimate {
  double value = 0;
  double se = 0;  ///< The Monte Carlo standard error; NaN where none can be given.
};

}  // namespace mvnsim
