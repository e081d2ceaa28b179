// The TOML file of `mvnsim study`. docs/studies.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::cli {

/// One covariance with one parent. Paths are as the program can open them, and labels as they were written.
struct Population {
  std::string covariance;  ///< As --cov takes it; empty for a data parent.
  std::string covariance_label;
  std::string parent;
  std::string parent_label;
};

/// A Mahalanobis length, or a vector in the data's units.
using GivenShift = std::variant<double, std::vector<double>>;

/// Its scenarios are every population with every size and every shift, of which the last varies fastest.
struct StudyPlan {
  std::vector<Population> populations;
  std::vector<Index> sizes;
  std::vector<GivenShift> shifts;  ///< A single zero if the file has none.
  std::optional<Index> replicates;
  std::optional<std::uint64_t> seed;
  double alpha = 0.05;
  std::string columns;
  std::optional<bool> has_header;

  [[nodiscard]] Index scenarios() const { return std::ssize(populations) * std::ssize(sizes) * std::ssize(shifts); }
};

/// Throws InvalidArgument, with the line.
StudyPlan read_study_plan(const std::string& path);

}  // namespace mvnsim::cli
