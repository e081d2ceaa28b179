// A box in the distribution's variables, as constraints on independent standard normals in Genz's order.
#pragma once

#include <string>
#include <vector>

#include "host/distributions/normal_model.hpp"
#include "host/runtime/eigen.hpp"

namespace mvnsim {

/// With no entries, that side has no bounds.
struct Bounds {
  /// Throws InvalidArgument at a wrong length, a NaN or a reversed pair. `place` starts the message.
  Bounds(VectorView<const double> given_lower, VectorView<const double> given_upper, Index dim,
         const std::string& place = "");

  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
};

/// lower ≤ y_i + coefficients·(y_0 … y_i-1) ≤ upper
struct Constraint {
  double lower;
  double upper;
  Eigen::VectorXd coefficients;
};

struct Box {
  /// Takes the least likely variable first, given the means of those before. Unless `keeps_all`, it leaves out those
  /// without bounds.
  Box(const NormalModel& model, const Bounds& bounds, bool keeps_all);

  [[nodiscard]] Index rank() const { return std::ssize(constraints); }
  [[nodiscard]] bool has_ties() const;
  /// Appends the plan of GenzWeights.
  void write_plan(const Eigen::VectorXd& tilts, double log_scale, std::vector<double>& plan) const;

  /// Those on each y. A variable that is a combination of others adds one after the first.
  std::vector<std::vector<Constraint>> constraints;
  /// Each y at its mean within its first constraint, given the others before it.
  Eigen::VectorXd means;
  /// If all are kept, x = mean + loadings·y.
  RowMajor loadings;
  /// A variable whose bounds alone leave no probability; otherwise -1.
  Index impossible = -1;
};

}  // namespace mvnsim
