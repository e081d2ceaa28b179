// The cases of `mvnsim bench` under Google Benchmark, on every device, for its filters and its comparison tools.
#include <benchmark/benchmark.h>

#include <optional>
#include <string>

#include "host/bench/workload.hpp"

namespace {

using mvnsim::Device;
namespace bench = mvnsim::bench;

void time_case(benchmark::State& state, const bench::Case& which, Device device) {
  static std::optional<bench::Subject> subject;
  if (!subject || subject->parameters.mean.size() != which.p) subject.emplace(which.p);
  const auto workload = bench::prepare(which, *subject, device, bench::default_values(device));
  workload->run();
  while (state.KeepRunning()) state.SetIterationTime(mvnsim::device_seconds(device, [&] { workload->run(); }));
  state.counters["values"] = benchmark::Counter(workload->cost().values, benchmark::Counter::kIsIterationInvariantRate);
  if (!workload->check()) state.SkipWithError("the result disagrees with the reference");
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const Device device : Device::survey().devices) {
    for (const bench::Case& which : bench::cases(device, {})) {
      const std::string name = device.info().id + "/" + which.operation + "/" + which.dtype() + "/" +
                               std::to_string(which.p) +
                               (which.n > 0 ? "/" + which.parent + "/" + std::to_string(which.n) : "");
      benchmark::RegisterBenchmark(name.c_str(), time_case, which, device)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
