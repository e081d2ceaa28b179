// normality and outliers.
#include <fmt/format.h>

#include <span>

#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/output.hpp"
#include "host/cli/setup.hpp"

namespace mvnsim::cli {
namespace {

void arrange_tests(Report& shown) {
  Report lines = Report::array();
  const auto add = [&](const std::string& name, const Report& test) {
    const Report simulated{{"value", test["p_value"]}, {"se", test["p_value_se"]}};
    lines.push_back(
        {{"test", name}, {"statistic", test["statistic"]}, {"p_value", simulated}, {"method", test["method"]}});
  };
  for (std::size_t j = 0; j < shown["names"].size(); ++j) {
    add("qq_correlation of " + shown["names"][j].get<std::string>(), shown["qq_correlation"][j]);
  }
  for (const char* key : {"mardia_skewness", "mardia_kurtosis", "henze_zirkler"}) add(key, shown[key]);
  Report arranged{{"n", shown["n"]}, {"tests", lines}};
  for (const char* key : {"skipped_rows", "replicates", "seed", "device", "output"}) {
    if (shown.contains(key)) arranged[key] = shown[key];
  }
  shown = std::move(arranged);
}

}  // namespace

void run_normality(const Options& options) {
  Output output(options, Output::Kind::report);
  NormalityOptions how{choose_seed(options)};
  if (!options.replicates.empty()) {
    how.replicates = static_cast<Index>(parse_whole_number(options.replicates, "--replicates", max_null_replicates));
  }
  DataFile file(options.data, options);
  const Normality found = normality(file.held(output.device()), how);
  file.note_skipped(found.skipped_rows);
  if (found.replicates == 0 && !how.replicates) {
    note("simulating data of this size would take long, so asymptotic laws stand in; --replicates overrides that");
  }
  if (found.henze_zirkler_rows < found.n) {
    note(fmt::format("Henze-Zirkler compares all pairs of rows, so it uses {} evenly spaced ones",
                     found.henze_zirkler_rows));
  }
  Report report{{"n", found.n}, {"names", file.names()}};
  add_fields(report, results::fields_of(found));
  output.finish(std::move(report), arrange_tests, how.seed);
}

void run_outliers(const Options& options) {
  Output output(options, Output::Kind::report_or_array);
  std::optional<double> alpha;
  if (!options.row_alpha.empty()) alpha = parse_number(options.row_alpha, "--alpha");
  DataFile file(options.data, options);
  const Outliers found = outliers(file.held(output.device()), alpha);
  file.note_skipped(found.skipped_rows);
  if (output.wants_array()) {
    output.start_array({found.squared_distances.size()});
    output.write(found.squared_distances.view().as_column());
  }
  results::Fields fields = results::fields_of(found);
  if (!output.wants_json()) std::erase_if(fields, [](const results::Field& field) { return field.axes > 0; });
  Report report{{"n", found.n}, {"names", file.names()}};
  add_fields(report, fields);
  Report& rows = report["rows"] = Report::array();
  for (const Index row : found.rows) rows.push_back(row + 1);

  output.finish(std::move(report), [&](Report& shown) {
    constexpr std::size_t most_lines = 50;
    shown.erase("squared_distances");
    Report lines = Report::array();
    for (const Index row : std::span(found.rows).first(std::min(found.rows.size(), most_lines))) {
      lines.push_back({{"row", row + 1}, {"squared_distance", found.squared_distances[row]}});
    }
    if (found.rows.size() > most_lines) {
      note(fmt::format("{} rows are beyond the cutoff; --json lists them all", found.rows.size()));
    }
    shown["rows"] = lines.empty() ? Report("none") : lines;
  });
}

}  // namespace mvnsim::cli
