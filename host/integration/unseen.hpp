// What the points may have missed. Where the weights fall only in a thin region, all scramblings can pass it by, and
// then agree with each other but not with the truth.
#pragma once

#include <vector>

#include "host/integration/box.hpp"

namespace mvnsim {

class Unseen {
 public:
  Unseen() = default;
  explicit Unseen(const Box& box);

  /// A floor for the standard error of a mean of so many weights, which are at most 1.
  [[nodiscard]] double floor(Index points) const;

 private:
  /// A bound that is seldom reached, in standard deviations, and its correlation with the variables before it.
  struct FarBound {
    double distance;
    double correlation;
  };

  std::vector<FarBound> bounds_;
  bool has_cliff_ = false;
};

}  // namespace mvnsim
