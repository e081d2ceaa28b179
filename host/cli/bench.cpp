#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "host/bench/workload.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

/// The reference needs O(p³) long-double operations.
constexpr Index max_bench_dim = 4096;

bench::Selection selection_of(const Options& options) {
  bench::Selection selection{.quick = options.quick, .dtype = options.dtype};
  if (!options.operations.empty()) selection.operations = io::split(options.operations, ',');
  if (!options.parents.empty()) selection.parents = io::split(options.parents, ',');
  if (!options.sizes.empty()) selection.sizes = parse_sizes(options.sizes);
  if (options.dimensions.empty()) return selection;
  for (const std::string& item : io::split(options.dimensions, ',')) {
    selection.dimensions.push_back(static_cast<Index>(parse_whole_number(item, "each of --dims", max_bench_dim)));
    if (selection.dimensions.back() == 0) throw InvalidArgument("each of --dims must be 1 or more");
  }
  return selection;
}

struct Timing {
  double kernel;
  double end_to_end;
  double spread;
};

/// Medians, after one run that warms up.
Timing time_runs(bench::Workload& workload, Device device, int runs) {
  workload.run();
  device.synchronize();
  std::vector<double> kernel;
  std::vector<double> end_to_end;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    kernel.push_back(device_seconds(device, [&] { workload.run(); }));
    end_to_end.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(kernel);
  std::ranges::sort(end_to_end);
  return {kernel[runs / 2], end_to_end[runs / 2], (end_to_end.back() - end_to_end.front()) / end_to_end[runs / 2]};
}

Report result_of(const bench::Case& which, bench::Workload& workload, Device device, const Ceilings& ceilings,
                 int runs) {
  const Timing timing = time_runs(workload, device, runs);
  const bench::Cost cost = workload.cost();
  Report result{{"operation", which.operation},
                {"p", which.p},
                {"dtype", which.dtype()},
                {"device", device.info().id},
                {"values_per_second", cost.values / timing.end_to_end},
                {"spread", timing.spread},
                {"fraction_of_limit", cost.least_seconds(ceilings) / timing.end_to_end},
                {"kernel_seconds", timing.kernel},
                {"end_to_end_seconds", timing.end_to_end},
                {"checked", workload.check()}};
  if (!which.parent.empty()) result.update({{"parent", which.parent}, {"n", which.n}});
  return result;
}

}  // namespace

void run_bench(const Options& options) {
  const bench::Selection selection = selection_of(options);
  const Device device = open_device(options);
  const std::vector<bench::Case> cases = bench::cases(device, selection);
  const Index values = options.values.empty()
                           ? bench::default_values(device)
                           : static_cast<Index>(parse_whole_number(options.values, "--values", std::uint64_t{1} << 50));
  const int runs = options.quick ? 3 : 9;
  if (device.info().id == "cuda-emulated") note("these are the emulator's times, which say nothing about a GPU");

  Progress progress;
  const Ceilings ceilings = measure_ceilings(device, bench::default_values(device) * Index{sizeof(double)});
  Report report = to_report(device.info());
  report.update({{"threads", num_threads()},
                 {"version", version()},
                 {"values", values},
                 {"runs", runs},
                 {"write_bytes_per_second", ceilings.write_bytes_per_second},
                 {"read_bytes_per_second", ceilings.read_bytes_per_second},
                 {"f64_flop_per_second", ceilings.float64_flops},
                 {"f32_flop_per_second", ceilings.float32_flops}});

  Report& results = report["results"] = Report::array();
  std::optional<bench::Subject> subject;
  for (const bench::Case& which : cases) {
    if (!subject || subject->parameters.mean.size() != which.p) subject.emplace(which.p);
    results.push_back(result_of(which, *bench::prepare(which, *subject, device, values), device, ceilings, runs));
    progress.show(static_cast<double>(results.size()) / static_cast<double>(cases.size()));
  }
  print(report, options);
  const auto wrong =
      std::count_if(results.begin(), results.end(), [](const Report& result) { return result["checked"] == false; });
  if (wrong > 0) throw CheckFailed(fmt::format("{} of {} results disagree with the reference", wrong, results.size()));
}

}  // namespace mvnsim::cli
