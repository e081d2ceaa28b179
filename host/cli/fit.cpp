// fit and hotelling.
#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/output.hpp"
#include "host/cli/parameters.hpp"

namespace mvnsim::cli {

void run_fit(const Options& options) {
  Output output(options, Output::Kind::report);
  DataFile file(options.data, options);
  const Fit found = fit(file.stream(output.device()));
  file.note_skipped(found.skipped_rows);
  if (found.missing_cells > 0) {
    note(
        fmt::format("{}: {} of {} rows have gaps, so the fit is by EM, which assumes that values are missing at random",
                    file.name(), found.incomplete_rows, found.n));
  }
  if (found.rank < file.dim()) {
    note(fmt::format("{}: some columns are linear combinations of others, so the model has rank {} in {} dimensions",
                     file.name(), found.rank, file.dim()));
  }
  Report report{{"n", found.n}, {"names", file.names()}};
  add_fields(report, results::fields_of(found));
  output.finish(std::move(report));
}

void run_hotelling(const Options& options) {
  Output output(options, Output::Kind::report);
  const double alpha = parse_number(options.alpha, "--alpha");
  DataFile file(options.data, options);
  std::vector<std::string> names = file.header();
  const std::vector<double> mean = read_mean(options.mean, file.dim(), names, file.name());
  const MeanTest test = hotelling(file.stream(output.device()), mean, alpha);
  file.note_skipped(test.skipped_rows);
  Report report{{"n", test.n}, {"names", file.names()}};
  add_fields(report, results::fields_of(test));
  report.update({{"null_mean", mean}, {"alpha", alpha}});
  output.finish(std::move(report), [](Report& shown) { tabulate(shown, {"null_mean", "sample_mean", "intervals"}); });
}

}  // namespace mvnsim::cli
