#include "host/cli/clt_run.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/setup.hpp"

namespace mvnsim::cli {
namespace {

template <class Real>
void run(const Options& options) {
  const CltOptions wanted{
      .sizes = parse_sizes(options.sizes),
      .replicates = static_cast<Index>(parse_whole_number(options.replicates, "--replicates", max_replicates)),
      .alpha = parse_number(options.alpha, "--alpha"),
      .cpu_check = true};
  const std::optional<std::uint64_t> seed = given_seed(options);
  run_populations<Real>(options, {{NamedParent<Real>::open(options, open_device(options)), wanted}}, {}, seed);
}

}  // namespace

void run_clt(const Options& options) { options.is_float32() ? run<float>(options) : run<double>(options); }

}  // namespace mvnsim::cli
