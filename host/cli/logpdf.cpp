#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/density_sum.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/array_writer.hpp"
#include "host/io/names.hpp"
#include "host/io/table.hpp"

namespace mvnsim::cli {
namespace {

/// The file's columns in the order of the distribution's variables.
std::vector<Index> choose_columns(const io::Table& table, const Options& options, const std::vector<std::string>& names,
                                  Index dim) {
  std::vector<Index> chosen =
      options.columns.empty() ? table.data_columns() : io::select_columns(table, options.columns);
  const std::vector<std::string> available = table.names_of(chosen);
  if (const auto order = io::match_names(names, available, table.name())) {
    if (order->size() < chosen.size())
      note(fmt::format("{}: only the columns that the covariance names are used", table.name()));
    std::vector<Index> matched;
    for (const Index i : *order) matched.push_back(chosen[i]);
    return matched;
  }
  if (std::ssize(chosen) != dim) {
    throw InvalidArgument(fmt::format("{} {} {} column{} of numbers, but the dimension is {}{}", table.name(),
                                      options.columns.empty() ? "has" : "with --columns has", chosen.size(),
                                      chosen.size() == 1 ? "" : "s", dim,
                                      std::ssize(chosen) > dim ? "; choose among them with --columns" : ""));
  }
  if (!names.empty() && !available.empty()) {
    note(fmt::format("{} has other names than the covariance, so its columns are taken in order", table.name()));
  }
  return chosen;
}

template <class Real>
Report evaluate(const Options& options) {
  Job<Real> job = Job<Real>::open(options);
  const auto table =
      io::open_table(options.data, {.note = note,
                                    .has_header = options.has_header,
                                    .expects_one_column = job.normal.dim() == 1 && options.columns.empty(),
                                    .names = job.names,
                                    .row_length = job.normal.dim()});
  const std::vector<Index> chosen = choose_columns(*table, options, job.names, job.normal.dim());
  std::optional<io::ArrayWriter<Real>> writer;
  if (!options.output.empty()) writer.emplace(options.output, io::ArrayShape{table->rows()});

  Progress progress(options.output != "-");
  DensitySum sum;
  logpdf_chunks(
      job.normal, [&](MatrixView<Real> space) { return table->read(chosen, space); },
      [&](MatrixView<const Real> points, VectorView<const Real> values) {
        if (job.check) job.check->check_logpdf(points, values, job.rows_to_check(), table->apparent_epsilon());
        for (Index i = 0; i < values.size(); ++i) sum.add(values[i]);
        if (writer) writer->write(values.as_column());
        progress.show(table->fraction_read());
      },
      {.point_epsilon = table->apparent_epsilon()});
  if (writer) writer->commit();

  Report report = sum.report("are infinite or off the support");
  job.describe(report);
  if (writer) report["output"] = options.output;
  job.conclude(report, static_cast<double>(sum.rows), progress.seconds(), std::nullopt);
  return report;
}

}  // namespace

void run_logpdf(const Options& options) {
  print(options.is_float32() ? evaluate<float>(options) : evaluate<double>(options), options);
}

}  // namespace mvnsim::cli
