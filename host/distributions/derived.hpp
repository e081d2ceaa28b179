// What the distributions that follow from a normal one share.
#pragma once

#include "host/distributions/normal_model.hpp"
#include "host/runtime/eigen.hpp"
#include "mvnsim/algebra.hpp"

namespace mvnsim {

/// Throws InvalidArgument unless there are some, each in range and none twice. Returns the others.
Variables require_variables(const Variables& variables, Index dim, const Labels& labels = {});

/// The parameters of some of the variables.
struct Block {
  Block(const NormalModel& model, const Variables& variables);

  Eigen::VectorXd mean;
  RowMajor cov;
  double epsilon;
};

/// The precision at which to judge `dim` variables made from the model's factor. Those of a singular model keep its
/// tolerance about the support.
double derived_epsilon(const NormalModel& model, Index dim);

/// rows·rowsᵀ, for combinations of the rows of the model's factor. A row whose square is only the rounding of its
/// `uncancelled` square is a constant.
RowMajor derived_covariance(const NormalModel& model, RowMajor rows, const Eigen::VectorXd& uncancelled);

}  // namespace mvnsim
