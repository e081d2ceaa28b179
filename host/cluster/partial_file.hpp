// The file of a checkpoint or a shard. docs/clusters.md gives the format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/cluster/identity.hpp"
#include "mvnsim/clt_parts.hpp"

namespace mvnsim::cluster {

struct Shard {
  Index number = 1;  ///< From 1.
  Index count = 1;

  [[nodiscard]] Range of(Index replicates) const { return Range{0, replicates}.part(number - 1, count); }
  [[nodiscard]] std::string name() const { return std::to_string(number) + "/" + std::to_string(count); }
};

inline constexpr Index max_shards = 1'000'000;

struct PartialHeader {  // NOLINT(bugprone-exception-escape)
  Json configuration;   ///< All that the results depend on, and under keys with an underscore how they are labelled.
  Shard shard{};
  std::string device{};
  double seconds = 0;
};

/// A cell is one population at one sample size.
std::string cell_line(const CltDesign& design, const CltPart& part);

/// Replaces the file in one step, and returns its first line.
std::string write_partial_file(const std::string& path, const PartialHeader& header, std::string_view cell_lines);

/// Empty if the file cannot be read.
std::string first_line_of(const std::string& path);

class PartialFile {
 public:
  /// Throws InvalidArgument if the file is missing, damaged or of another kind.
  explicit PartialFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const PartialHeader& header() const { return header_; }
  /// In order. Whatever goes wrong, in `use` too, becomes an InvalidArgument that calls the file damaged.
  void for_each_cell(const std::function<void(Index cell, const CltDesign& design, CltPart part)>& use) const;

 private:
  [[noreturn]] void damaged(std::string_view how) const;

  std::string path_;
  PartialHeader header_;
  std::string cells_;
};

}  // namespace mvnsim::cluster
