// How the references report: the largest error, as a fraction of what rounding explains.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace mvnsim::reference {

template <class Real>
inline constexpr long double eps = std::numeric_limits<Real>::epsilon();

class WorstError {
 public:
  void add(long double computed, long double expected, long double bound) {
    if (computed == expected) return;
    const auto ratio = static_cast<double>(std::abs(computed - expected) / bound);
    worst_ = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : std::max(worst_, ratio);
  }
  [[nodiscard]] double value() const { return worst_; }

 private:
  double worst_ = 0;
};

}  // namespace mvnsim::reference
