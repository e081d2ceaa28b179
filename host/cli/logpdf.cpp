#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/density_sum.hpp"
#include "host/cli/job.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/array_writer.hpp"

namespace mvnsim::cli {
namespace {

template <class Real>
Report evaluate(const Options& options) {
  Job<Real> job = Job<Real>::open(options);
  DataFile file(options, job.names, job.normal.dim(), "the covariance");
  io::Table& table = file.table();
  std::optional<io::ArrayWriter<Real>> writer;
  if (!options.output.empty()) writer.emplace(options.output, io::ArrayShape{table.rows()});

  Progress progress(options.output != "-");
  DensitySum sum;
  logpdf_chunks(
      job.normal, [&](MatrixView<Real> space) { return table.read(file.columns(), space); },
      [&](MatrixView<const Real> points, VectorView<const Real> values) {
        if (job.check) job.check->check_logpdf(points, values, job.rows_to_check(), table.apparent_epsilon());
        for (Index i = 0; i < values.size(); ++i) sum.add(values[i]);
        if (writer) writer->write(values.as_column());
        progress.show(table.fraction_read());
      },
      {.point_epsilon = table.apparent_epsilon()});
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
