// The maximum-likelihood normal for data with gaps.
#pragma once

#include "host/inference/missing_cells.hpp"

namespace mvnsim {

/// In the data's own units.
struct EmResult {
  Eigen::VectorXd mean;
  RowMajor cov;
  double loglik;
  Index iterations;
};

/// Throws InvalidArgument, naming a column, if the likelihood has no maximum.
EmResult run_em(const ReducedData& data, const Labels& labels);

}  // namespace mvnsim
