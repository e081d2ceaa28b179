// The command line, as typed. Each command validates what it uses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::cli {

struct Options {
  std::string seed;
  std::string device = "auto";
  std::string dtype;
  int threads = 0;
  bool json = false;
  std::string output;

  std::string covariance;
  std::string mean;
  std::string model;
  std::string other_covariance;
  std::string other_mean;
  std::string other_model;

  std::string count;
  std::string first = "0";

  std::string data;
  std::string columns;
  std::optional<bool> has_header;

  std::string df;
  bool inverse = false;
  bool factors = false;

  std::string parent = "normal";
  std::string sizes;
  std::string replicates;
  std::string alpha = "0.05";
  std::string dump;
  std::string checkpoint;
  std::string shard;
  std::vector<std::string> shard_files;

  std::string variables;
  std::string other_variables;
  std::string given;
  std::string matrix;
  std::string offset;
  std::string coverage = "0.95";
  bool correlation = false;
  std::string keep = "0";
  std::string row_alpha;
  bool joint = false;
  std::string transformation;
  std::string box_cox_result;
  std::string min_eigenvalue = "0";

  std::string lower;
  std::string upper;
  std::string tolerance = "1e-5";
  std::string relative_tolerance = "1e-3";
  std::string max_points = "0";
  std::string weights;
  std::string level = "0.99";

  bool quick = false;
  std::string operations;
  std::string dimensions;
  std::string values;
  std::string parents;

  [[nodiscard]] bool names_distribution() const { return !(covariance + mean + model).empty(); }
  [[nodiscard]] bool is_float32() const { return dtype == "f32"; }
};

/// Takes 1000, 1_000, 1e3 or 2.5e3, exactly. Throws InvalidArgument, naming `option`, unless it is a whole number from
/// 0 to `largest`.
std::uint64_t parse_whole_number(std::string_view text, std::string_view option, std::uint64_t largest);

/// Throws InvalidArgument, naming `option`, unless it is a finite number.
double parse_number(std::string_view text, std::string_view option);

/// A list such as 1,2.5,3. Throws as parse_number().
std::vector<double> parse_numbers(std::string_view text, std::string_view option);

/// The list of --sizes.
std::vector<Index> parse_sizes(std::string_view text);

}  // namespace mvnsim::cli
