#include "host/cli/clt_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <set>
#include <vector>

#include "host/cli/terminal.hpp"
#include "host/io/array_writer.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

constexpr std::array estimate_keys{"mean_error", "cov_error", "coverage", "hotelling_size", "power"};

std::string csv_cell(const Report& value) {
  if (value.is_string()) return io::csv_text(value.get<std::string>());
  if (value.is_array()) return io::csv_text(value.dump());
  const std::string text = value.dump();
  return text == "null" ? "" : text;
}

std::string tidy_csv(const Report& records) {
  std::vector<std::string> header;
  std::string text;
  for (const Report& record : records) {
    header.clear();
    std::vector<std::string> cells;
    for (const auto& [key, value] : record.items()) {
      header.push_back(key);
      if (std::ranges::count(estimate_keys, key) == 0) {
        cells.push_back(csv_cell(value));
        continue;
      }
      header.push_back(key + "_se");
      for (const char* part : {"value", "se"}) cells.push_back(value.is_null() ? "" : csv_cell(value[part]));
    }
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return fmt::format("{}\n{}", fmt::join(header, ","), text);
}

}  // namespace

void note_gaps(const CltStudy& study, Index rank, const std::string& label) {
  static std::set<std::string> said;
  const auto say = [&](const std::string& text) {
    if (said.insert(text).second) note(text);
  };
  if (!study.has_fourth_moments) {
    say(label + " has no fourth moment: the true cov_error is infinite, and the one shown grows with the replicates");
  }
  for (const CltSize& size : study.sizes) {
    const auto unless_reliable = [&](const char* name, const std::optional<Estimate>& estimate) {
      if (!estimate || !std::isnan(estimate->se)) return;
      say(fmt::format("{}: where {} has no standard error, the replicates are too few for its tails to give one", label,
                      name));
    };
    unless_reliable("mean_error", size.mean_error);
    unless_reliable("cov_error", size.cov_error);
    if (size.n <= rank) {
      say(fmt::format("T² needs n above the rank, {}; below that S is always singular", rank));
    } else if (size.failed > 0) {
      say(label + ": `failed` counts the replicates whose S is singular; only the results of T² leave them out");
    }
  }
}

ResultFile::ResultFile(const std::string& path) {
  if (path.empty()) return;
  const std::string ending = io::folded_name(std::filesystem::path(path).extension());
  is_json_ = ending == ".json";
  if (!is_json_ && ending != ".csv" && path != "-") {
    throw InvalidArgument(fmt::format(
        "cannot tell the format of '{}'; end the name in .csv or .json, or use - for CSV on standard output", path));
  }
  file_.emplace(path, 0);
}

void ResultFile::write(const Report& report, const Report& records) {
  if (!file_) return;
  erase_bar();
  file_->write(is_json_ ? json_text(report) : tidy_csv(records));
  file_->commit();
}

}  // namespace mvnsim::cli
