// The mean and covariance that --cov, --mean and --model name.
#pragma once

#include <functional>
#include <limits>
#include <nlohmann/json_fwd.hpp>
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

/// A file or a pattern, without a mean.
Parameters read_covariance(const std::string& text, Index largest_dim);

/// The p values of --mean, in the order of `names`. If there are no names, it takes the file's.
std::vector<double> read_mean(const std::string& text, Index p, std::vector<std::string>& names,
                              const std::string& owner);

/// Calls use() with a file's JSON. If that is not what use() expects, the error says that the file is not `what`.
void read_json(const std::string& path, const std::string& what, const std::function<void(const nlohmann::json&)>& use);

}  // namespace mvnsim::cli
