#include "host/cli/clt_run.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "host/cli/clt_results.hpp"
#include "host/cli/job.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cluster/shards.hpp"
#include "host/cluster/study_runner.hpp"
#include "host/io/names.hpp"
#include "host/io/output_file.hpp"

namespace mvnsim::cli {
namespace {

using cluster::team;

cluster::Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> parts = io::split(text, '/');
  if (parts.size() != 2) throw InvalidArgument(fmt::format("--shard takes I/K, such as 3/8, not '{}'", text));
  const auto count = static_cast<Index>(parse_whole_number(parts[1], "the K of --shard I/K", cluster::max_shards));
  if (count == 0) throw InvalidArgument("the K of --shard I/K must be 1 or more");
  const auto number = static_cast<Index>(parse_whole_number(parts[0], "the I of --shard I/K", count));
  // Job arrays are counted from 0 as often as from 1.
  return {number == 0 ? count : number, count};
}

void check_destinations(const Options& options, bool has_seed) {
  namespace fs = std::filesystem;
  if (!options.checkpoint.empty() && !options.output.empty() &&
      fs::weakly_canonical(fs::absolute(options.checkpoint)) == fs::weakly_canonical(fs::absolute(options.output))) {
    throw InvalidArgument("-o and --checkpoint name the same file");
  }
  if (options.shard.empty()) return;
  if (!has_seed) throw InvalidArgument("--shard needs --seed, since all the shards must have the same one");
  if (const std::string ending = io::folded_name(fs::path(options.output).extension()); ending == ".csv") {
    throw InvalidArgument("a shard is no table yet: give -o a name such as 1.shard, and `mvnsim merge` the .csv");
  }
  if (options.output.empty() && options.checkpoint.empty()) {
    throw InvalidArgument("--shard needs -o or --checkpoint, to name the file that `mvnsim merge` will read");
  }
}

template <class Real>
Report configuration_of(const std::vector<StudyPopulation<Real>>& populations, const Report& shifts,
                        bool with_checksums) {
  const CltOptions& wanted = populations.front().wanted;
  Report configuration{{"command", shifts.is_null() ? "clt" : "study"},
                       {"seed", nullptr},
                       {"replicates", wanted.replicates},
                       {"sizes", wanted.sizes},
                       {"alpha", wanted.alpha},
                       {"shifts", shifts},
                       {"dtype", dtype_name<Real>},
                       {"back_end", cluster::back_end_of(populations.front().source.parent.device())},
                       {"stream_version", stream_version}};
  for (const auto& [source, unused, covariance_label] : populations) {
    const Normal<Real>& moments = source.parent.moments();
    Report entry{{"parent", source.parent.name()}, {"p", moments.dim()}};
    if (with_checksums) {
      if (!source.table_checksum.empty()) entry["table_checksum"] = source.table_checksum;
      entry.update(checksums_of(moments));
      entry["factor_checksum"] = cluster::checksum(moments.factor());
    }
    source.describe(entry["_description"]);
    entry["_covariance"] = covariance_label;
    configuration["populations"].push_back(std::move(entry));
  }
  return configuration;
}

void report_shard(const cluster::Ledger& ledger, const Options& options) {
  // A sibling may have finished meanwhile.
  cluster::refuse_replacing_a_sibling(options.output, ledger.header);
  if (!options.output.empty()) ledger.save(options.output);
  const cluster::PartialHeader& header = ledger.header;
  Report report{{"shard", header.shard.name()},
                {"replicates", header.shard.of(header.configuration["replicates"]).size()},
                {"output", options.output.empty() ? options.checkpoint : options.output}};
  conclude(report, ledger);
  print(report, options);
}

}  // namespace

template <class Real>
void run_populations(const Options& options, const std::vector<StudyPopulation<Real>>& populations,
                     const Report& shifts, std::optional<std::uint64_t> seed) {
  const cluster::Shard shard = parse_shard(options.shard);
  check_destinations(options, seed.has_value());
  Report configuration = configuration_of(populations, shifts, is_divided(options));
  if (seed) configuration["seed"] = *seed;
  team().agree("the ranks have read different studies", configuration);

  std::optional<cluster::Checkpoint> checkpoint;
  if (team().is_root()) {
    options.shard.empty() ? check_result_file(options.output) : io::OutputFile::probe(options.output);
    if (!options.checkpoint.empty()) checkpoint.emplace(options.checkpoint);
    if (!seed && checkpoint) seed = checkpoint->seed();
  }
  configuration["seed"] = team().from_root(seed ? *seed : fresh_seed());

  Progress progress;
  cluster::StudyRun run{{}, [&](double done) { progress.show(done); }, options.checkpoint};
  std::vector<CltDesign> designs;
  for (const StudyPopulation<Real>& population : populations) {
    for (CltDesign& design : clt_designs(population.source.parent, population.wanted)) {
      const auto open = [&, n = design.n](std::function<void(double)> show) {
        CltOptions wanted = population.wanted;
        wanted.seed = configuration["seed"];
        wanted.progress = std::move(show);
        return CltWorker(population.source.parent, wanted, n);
      };
      run.cells.push_back({open, clt_work(population.source.parent, design.n)});
      designs.push_back(std::move(design));
    }
  }
  if (!team().is_root()) return cluster::complete(run);

  cluster::Ledger ledger({configuration, shard, populations.front().source.parent.device().info().id}, designs,
                         checkpoint || !options.shard.empty());
  run.ledger = &ledger;
  if (!options.shard.empty()) cluster::refuse_replacing_a_sibling(options.output, ledger.header);
  if (checkpoint) {
    checkpoint->resume(ledger);
    run.checkpoint = &*checkpoint;
  }
  cluster::complete(run);
  options.shard.empty() ? report_results(ledger, options) : report_shard(ledger, options);
}

template void run_populations(const Options&, const std::vector<StudyPopulation<float>>&, const Report&,
                              std::optional<std::uint64_t>);
template void run_populations(const Options&, const std::vector<StudyPopulation<double>>&, const Report&,
                              std::optional<std::uint64_t>);

}  // namespace mvnsim::cli
