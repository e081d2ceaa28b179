// Botev's minimax tilting (2017): the means of the proposals that make the largest weight least.
#pragma once

#include "host/integration/box.hpp"

namespace mvnsim {

struct Tilting {
  /// It heeds each variable's first constraint. The others can only lower a weight.
  explicit Tilting(const Box& box);

  Eigen::VectorXd tilts;
  /// If `is_bound`, no weight is above this. Otherwise it is only a typical one.
  double log_weight = 0;
  bool is_bound = false;
};

}  // namespace mvnsim
