// The parent that --parent, or a study's scenario, names.
#pragma once

#include <string>
#include <vector>

#include "host/cli/options.hpp"
#include "host/cli/report.hpp"

namespace mvnsim::cli {

/// The file of "data:FILE", or nothing for any other parent.
std::string resampled_file(const std::string& parent);

template <class Real>
struct NamedParent {
  /// Reads `parent`, and then either `columns` or the options of a distribution.
  static NamedParent open(const Options& options, Device device);

  /// Adds the parent, the dimension and the rank.
  void describe(Report& report) const;

  Parent<Real> parent;
  std::string label;
  std::vector<std::string> names;
  std::string table_checksum{};  ///< Of a data parent, if the job is divided.
};

}  // namespace mvnsim::cli
