#include "host/cli/clt_results.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/setup.hpp"
#include "host/cluster/shards.hpp"

namespace mvnsim::cli {

void run_merge(const Options& options) {
  for (const std::string& path : options.shard_files) refuse_overwriting(path, options);
  check_result_file(options.output);
  report_results(cluster::merge_shards(options.shard_files), options);
}

}  // namespace mvnsim::cli
