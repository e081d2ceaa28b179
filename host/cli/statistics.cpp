#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/cli/commands.hpp"
#include "host/cli/parents.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cli/variable_names.hpp"
#include "host/io/array_writer.hpp"

namespace mvnsim::cli {
namespace {

std::vector<std::string> column_names(std::vector<std::string> names, Index p) {
  for (Index i = std::ssize(names); i < p; ++i) names.push_back(std::to_string(i + 1));
  const std::vector<std::string> entries = entry_names(names, "cov_");
  for (std::string& name : names) name = fmt::format("mean_{}", name);
  names.insert(names.end(), entries.begin(), entries.end());
  return names;
}

template <class Real>
Report run(const Options& options) {
  const auto n = static_cast<Index>(parse_whole_number(options.sizes, "--size", max_sample_size));
  const auto replicates = static_cast<Index>(parse_whole_number(options.replicates, "--replicates", max_replicates));
  const std::uint64_t seed = choose_seed(options);
  const Device device = open_device(options);
  const auto source = NamedParent<Real>::open(options, device);
  const Index p = source.parent.dim();
  io::ArrayWriter<Real> writer(options.output, {replicates, {p + p * p}, column_names(source.names, p)});
  std::optional<CpuCheck<Real>> check;
  if (!device.is_cpu()) check.emplace(source.parent.moments());

  Progress progress(options.output != "-");
  const Index chunk_values = Index{1} << (device.is_cpu() ? 19 : 24);
  Matrix<Real> chunk(std::clamp<Index>(chunk_values / (p + p * p), 1, std::max<Index>(replicates, 1)), p + p * p,
                     device);
  Index done = 0;
  do {
    const MatrixView<Real> rows = chunk.rows(0, std::min(chunk.rows(), replicates - done));
    const Position where{seed, static_cast<std::uint64_t>(done)};
    sample_statistics(source.parent, n, rows.cols(0, p), rows.cols(p, rows.cols()), where);
    done += rows.rows();
    if (check && (where.first == 0 || done == replicates)) {
      check->check_statistics(source.parent, n, rows.cols(0, p), rows.cols(p, rows.cols()), where, n < 100000 ? 8 : 1);
    }
    device.is_cpu() ? writer.write(rows) : writer.write(to_host(rows));
    if (replicates > 0) progress.show(static_cast<double>(done) / static_cast<double>(replicates));
  } while (done < replicates);
  writer.commit();

  Report report;
  source.describe(report);
  report.update({{"n", n}, {"replicates", replicates}, {"output", options.output}, {"seconds", progress.seconds()}});
  if (check) report["replicates_checked_on_cpu"] = check->rows_checked();
  add_provenance(report, device, dtype_name<Real>, seed);
  return report;
}

}  // namespace

void run_statistics(const Options& options) {
  print(options.is_float32() ? run<float>(options) : run<double>(options), options);
}

}  // namespace mvnsim::cli
