// pca and ellipsoid.
#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/job.hpp"
#include "host/cli/output.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/variable_names.hpp"

namespace mvnsim::cli {
namespace {

void write_scores(const PrincipalComponents& found, MatrixView<const double> rows, Output& output) {
  Matrix<double> scores(rows.rows(), found.variances.size());
  found.scores<double>(rows, scores, output.device());
  output.start_array({scores.rows(), {scores.cols()}, names_or_numbered({}, scores.cols(), "PC")});
  output.write(scores);
}

/// A line for each component, with its loadings under the variables' names.
void arrange_components(Report& shown) {
  constexpr std::size_t most_lines = 20;
  Report lines = Report::array();
  double cumulative = 0;
  for (std::size_t k = 0; k < std::min(shown["variances"].size(), most_lines); ++k) {
    cumulative += shown["explained"][k].get<double>();
    lines.push_back({{"component", k + 1},
                     {"variance", shown["variances"][k]},
                     {"explained", shown["explained"][k]},
                     {"cumulative", cumulative}});
  }
  shown["variances"] = lines;
  for (const char* key : {"explained", "centre", "scale"}) shown.erase(key);
  if (shown["n"].is_null()) shown.erase("n");
}

}  // namespace

void run_pca(const Options& options) {
  require_distribution_or_data(options);
  Output output(options, options.data.empty() ? Output::Kind::report : Output::Kind::report_or_array);
  const PcaOptions how{options.correlation, static_cast<Index>(parse_whole_number(options.keep, "--keep", max_dim))};
  PrincipalComponents found;
  std::vector<std::string> names;
  if (options.data.empty()) {
    const auto job = Job<double>::open(options, output.device());
    names = names_or_numbered(job.names, job.normal.dim());
    found = pca(job.normal, how, names);
  } else {
    DataFile file(options.data, options);
    const Data data = output.wants_array() ? file.held(output.device()) : file.stream(output.device());
    names = file.names();
    found = pca(data, how);
    file.note_skipped(found.skipped_rows);
    if (output.wants_array()) write_scores(found, std::get<MatrixView<const double>>(data.rows), output);
  }
  Report report{{"n", nullptr}, {"variances", nullptr}, {"explained", nullptr}, {"names", names}};
  add_fields(report, results::fields_of(found));
  report["correlation"] = options.correlation;
  output.finish(std::move(report), arrange_components);
}

void run_ellipsoid(const Options& options) {
  Output output(options, Output::Kind::report);
  const double coverage = parse_number(options.coverage, "--coverage");
  const auto job = Job<double>::open(options, output.device());
  Report report{{"coverage", coverage},
                {"half_axes", nullptr},
                {"names", names_or_numbered(job.names, job.normal.dim())},
                {"centre", to_report(job.normal.mean())}};
  add_fields(report, results::fields_of(ellipsoid(job.normal, coverage)));
  output.finish(std::move(report));
}

}  // namespace mvnsim::cli
