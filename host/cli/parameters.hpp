// The mean and covariance that --cov, --mean and --model name.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "host/cli/options.hpp"
#include "mvnsim/array.hpp"

namespace mvnsim::cli {

struct Parameters {
  std::string source;  ///< The file or pattern, for messages.
  Matrix<double> covariance{};
  double epsilon = std::numeric_limits<double>::epsilon();  ///< The precision at which the covariance was stored.
  std::vector<double> mean{};
  std::vector<std::string> names{};  ///< Empty if the variables have none.
};

Parameters read_parameters(const Options& options, Index largest_dim);

}  // namespace mvnsim::cli
