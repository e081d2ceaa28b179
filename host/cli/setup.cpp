#include "host/cli/setup.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <limits>
#include <random>

#include "host/cli/terminal.hpp"
#include "host/cluster/identity.hpp"
#include "host/cluster/team.hpp"

namespace mvnsim::cli {

using cluster::team;

Device open_device(const Options& options) {
  const bool is_shared = team().size() > 1;
  const bool has_thread_count = options.threads != 0 || std::getenv("OMP_NUM_THREADS") != nullptr;
  set_num_threads(is_shared && !has_thread_count ? team().processors() : options.threads);
  const int cards = is_shared && (options.device == "auto" || options.device == "cuda") ? Device::cuda_count() : 0;
  std::string why_not_cuda;
  const Device device =
      cards > 0 ? Device::cuda(team().rank_on_node() % cards) : Device::parse(options.device, &why_not_cuda);
  team().agree("the ranks need the same kind of device", {{"the back end", cluster::back_end_of(device)}});
  if (!why_not_cuda.empty()) note("using the CPU: " + why_not_cuda);
  return device;
}

std::optional<std::uint64_t> given_seed(const Options& options) {
  if (options.seed.empty()) return std::nullopt;
  return parse_whole_number(options.seed, "--seed", std::numeric_limits<std::uint64_t>::max());
}

std::uint64_t fresh_seed() {
  // Below 2^53, so that every JSON reader keeps it exact.
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
}

std::uint64_t choose_seed(const Options& options) {
  const std::optional<std::uint64_t> given = given_seed(options);
  return given ? *given : team().from_root(fresh_seed()).get<std::uint64_t>();
}

Index parse_count(const Options& options) {
  return static_cast<Index>(parse_whole_number(options.count, "-n", std::numeric_limits<Index>::max()));
}

Position choose_position(const Options& options, Index count) {
  constexpr std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t first = parse_whole_number(options.first, "--first", last);
  if (count > 0 && static_cast<std::uint64_t>(count - 1) > last - first) {
    throw InvalidArgument(fmt::format("{} draws from {} on would pass the end of the sequence, at 2^64", count, first));
  }
  return {choose_seed(options), first};
}

bool is_divided(const Options& options) {
  return team().size() > 1 || !options.shard.empty() || !options.checkpoint.empty();
}

void refuse_overwriting(const std::string& input, const Options& options) {
  std::error_code not_both_there;
  if (std::filesystem::equivalent(input, options.output, not_both_there)) {
    throw InvalidArgument(fmt::format("-o {} would replace an input", options.output));
  }
}

void refuse_overwriting(const Options& options) {
  for (const std::string& input :
       {options.covariance, options.mean, options.model, options.data, options.matrix, options.other_covariance,
        options.other_mean, options.other_model, options.box_cox_result}) {
    refuse_overwriting(input, options);
  }
}

void require_distribution_or_data(const Options& options) {
  if (options.names_distribution() == !options.data.empty()) {
    throw InvalidArgument("give either a table of data, or a distribution with --cov or --model");
  }
  if (options.data.empty() && !options.columns.empty()) {
    throw InvalidArgument("--columns applies only to a table; `mvnsim marginal` takes variables out of a distribution");
  }
}

}  // namespace mvnsim::cli
