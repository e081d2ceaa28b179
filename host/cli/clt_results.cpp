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
#include "host/results/clt_json.hpp"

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
      if (!std::ranges::contains(estimate_keys, key)) {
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

/// Says, once for each kind, why a number is missing or rests on fewer replicates.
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

bool names_json(const std::string& path) { return io::folded_name(std::filesystem::path(path).extension()) == ".json"; }

/// Fills in the report, and returns the lines of its CSV.
Report add_sizes(Report& report, const Report& configuration, const CltStudy& study) {
  report = configuration.at("populations").at(0).at("_description");
  for (const char* key : {"replicates", "alpha"}) report[key] = configuration.at(key);
  report.update(results::as_json(study));
  Report records;
  for (const CltSize& size : study.sizes) {
    records.push_back(results::as_json(size));
    for (const char* key : {"parent", "p"}) records.back()[key] = report[key];
  }
  return records;
}

Report add_scenarios(Report& report, const Report& configuration, const std::vector<CltStudy>& studies) {
  Report scenarios = Report::array();
  const Report& shifts = configuration.at("shifts");
  for (std::size_t i = 0; i < studies.size(); ++i) {
    const Report& population = configuration.at("populations").at(i);
    for (const CltSize& size : studies[i].sizes) {
      for (std::size_t s = 0; s < shifts.size(); ++s) {
        Report record{{"scenario", scenarios.size() + 1}, {"covariance", population.at("_covariance")}};
        for (const char* key : {"p", "rank", "parent"}) record[key] = population.at("_description").at(key);
        record.update({{"n", size.n}, {"shift", shifts[s]}});
        record.update(results::as_json(size));
        const bool tested = !size.power.empty();
        record["power"] = tested ? results::as_json(size.power.at(s).rejected) : Report();
        record["exact_power"] = tested ? Report(size.power.at(s).exact) : Report();
        scenarios.push_back(record);
      }
    }
  }
  for (const char* key : {"replicates", "alpha"}) report[key] = configuration.at(key);
  report["scenarios"] = scenarios;
  return scenarios;
}

/// A terminal has room for the columns that people look at first.
void narrow(Report& scenarios, bool shifted) {
  for (Report& record : scenarios) {
    for (const char* key : {"rank", "mean_error", "cov_error", "ks_marginal", "ks_noise_floor"}) record.erase(key);
    for (const char* key : shifted ? std::vector{"ks_chi2"} : std::vector{"shift", "power", "exact_power"})
      record.erase(key);
  }
}

}  // namespace

void check_result_file(const std::string& path) {
  if (!path.empty() && path != "-" && !names_json(path) &&
      io::folded_name(std::filesystem::path(path).extension()) != ".csv") {
    throw InvalidArgument(fmt::format(
        "cannot tell the format of '{}'; end the name in .csv or .json, or use - for CSV on standard output", path));
  }
  io::OutputFile::probe(path);
}

void conclude(Report& report, const cluster::Ledger& ledger) {
  const Report& configuration = ledger.header.configuration;
  report["seconds"] = ledger.header.seconds;
  if (configuration.at("back_end") != "cpu") report["replicates_checked_on_cpu"] = ledger.checked();
  report.update({{"seed", configuration.at("seed")},
                 {"device", ledger.header.device},
                 {"dtype", configuration.at("dtype")},
                 {"version", version()},
                 {"stream_version", configuration.at("stream_version")}});
}

void report_results(const cluster::Ledger& ledger, const Options& options) {
  const Report& configuration = ledger.header.configuration;
  const std::vector<CltStudy> studies = ledger.studies();
  for (std::size_t i = 0; i < studies.size(); ++i) {
    const Report& description = configuration.at("populations").at(i).at("_description");
    note_gaps(studies[i], description.at("rank"), description.at("parent"));
  }
  const bool is_grid = configuration.at("command") == "study";
  Report report;
  Report records =
      is_grid ? add_scenarios(report, configuration, studies) : add_sizes(report, configuration, studies[0]);
  conclude(report, ledger);
  if (!options.output.empty()) {
    for (Report& record : records) {
      for (const char* key : {"replicates", "alpha", "seed"}) record[key] = configuration.at(key);
    }
    erase_bar();
    io::OutputFile file(options.output, 0);
    file.write(names_json(options.output) ? json_text(report) : tidy_csv(records));
    file.commit();
  }
  if (is_grid && !options.json) narrow(report["scenarios"], configuration.at("shifts") != Report::array({0.0}));
  print(report, options);
}

}  // namespace mvnsim::cli
