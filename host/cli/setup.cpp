#include "host/cli/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <random>

#include "host/cli/parameters.hpp"
#include "host/cli/terminal.hpp"
#include "host/cluster/encoding.hpp"
#include "host/cluster/team.hpp"

namespace mvnsim::cli {
namespace {

using cluster::team;

template <class Real>
Normal<Real> factor(const Parameters& parameters, Device device, bool is_model) {
  try {
    return {parameters.mean, parameters.covariance, parameters.epsilon, device};
  } catch (const NotPositiveSemidefinite& error) {
    throw InvalidArgument(
        fmt::format("{} is {}{}", parameters.source, error.what(),
                    is_model ? ""
                             : fmt::format(".\n        `mvnsim repair {} -o fixed.csv` writes the nearest valid one.",
                                           parameters.source)));
  } catch (const InvalidArgument& error) {
    const std::string_view reason = error.what();
    throw InvalidArgument(fmt::format("{}{} {}", parameters.source, reason.starts_with("not a") ? " is" : ":", reason));
  }
}

template <class Real>
Normal<Real> with_roots_factor(const Normal<Real>& normal) {
  if (team().size() == 1) return normal;
  team().agree("the ranks have read different distributions", checksums_of(normal));
  const MatrixView<const double> own = normal.factor();
  const std::span values(own.data(), own.size());
  const std::vector<double> roots =
      cluster::from_binary(team().from_root(team().is_root() ? cluster::as_binary(values) : Report()));
  return std::ranges::equal(roots, values) ? normal : normal.with_factor({roots.data(), own.rows(), own.cols()});
}

}  // namespace

template <class Real>
void note_lost_directions(const Normal<Real>& normal, const std::string& source) {
  const Index p = normal.dim();
  if (normal.rank() < p) note(fmt::format("{} is singular, of rank {} in {} dimensions", source, normal.rank(), p));
  // Rounding a singular matrix to six digits leaves about this share of a variance.
  constexpr double nearly_nothing = 1e-5;
  for (Index i = 0; i < p && normal.rank() == p; ++i) {
    const double share = std::pow(normal.factor()(i, i), 2) / normal.covariance()(i, i);
    if (share >= nearly_nothing) continue;
    note(
        fmt::format("{} has full rank, but the variables before it leave only {:.1e} of variable {}'s variance; "
                    "results then depend on the matrix's last digits",
                    source, share, i + 1));
    break;
  }
  for (Index i = 0; i < p; ++i) {
    const double sd = std::sqrt(normal.covariance()(i, i));
    if (sd == 0 || sd > 16 * std::numeric_limits<Real>::epsilon() * std::abs(normal.mean()[i])) continue;
    note(fmt::format("variable {} varies too little beside its mean for {} to resolve it", i + 1, dtype_name<Real>));
    break;
  }
}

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

template <class Real>
Report checksums_of(const Normal<Real>& normal) {
  return {{"mean_checksum", cluster::checksum(normal.mean().as_column())},
          {"covariance_checksum", cluster::checksum(normal.covariance())}};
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

std::vector<std::string> names_or_numbered(std::vector<std::string> names, Index count, std::string_view stem) {
  names.resize(count);
  for (Index j = 0; j < count; ++j) {
    if (names[j].empty()) names[j] = fmt::format("{}{}", stem, j + 1);
  }
  return names;
}

std::vector<std::string> entry_names(const std::vector<std::string>& names, const std::string& prefix) {
  std::vector<std::string> entries;
  for (const std::string& row : names) {
    for (const std::string& column : names) entries.push_back(fmt::format("{}{}_{}", prefix, row, column));
  }
  return entries;
}

template <class Real>
Job<Real> Job<Real>::open(const Options& options, std::optional<Device> device, Index largest_dim) {
  refuse_overwriting(options);
  const Parameters parameters = read_parameters(options, largest_dim);
  if (!device) device = open_device(options);
  Job job{with_roots_factor(factor<Real>(parameters, *device, !options.model.empty())), parameters.names, std::nullopt};
  note_lost_directions(job.normal, parameters.source);
  if (!job.normal.device().is_cpu()) job.check.emplace(job.normal);
  return job;
}

template <class Real>
Index Job<Real>::rows_to_check() const {
  return std::clamp<Index>((Index{1} << 20) / (normal.dim() * normal.dim()), 2, 64);
}

template <class Real>
void Job<Real>::conclude(Report& report, double rows, double seconds, std::optional<std::uint64_t> seed) const {
  report["seconds"] = seconds;
  report["values_per_second"] = rows * static_cast<double>(normal.dim()) / seconds;
  if (check) report["rows_checked_on_cpu"] = team().sum(check->rows_checked());
  add_provenance(report, normal.device(), dtype_name<Real>, seed);
}

template void note_lost_directions(const Normal<float>&, const std::string&);
template void note_lost_directions(const Normal<double>&, const std::string&);
template Report checksums_of(const Normal<float>&);
template Report checksums_of(const Normal<double>&);
template struct Job<float>;
template struct Job<double>;

}  // namespace mvnsim::cli
