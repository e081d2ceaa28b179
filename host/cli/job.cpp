#include "host/cli/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/cli/parameters.hpp"
#include "host/cli/setup.hpp"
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

template <class Real>
Report checksums_of(const Normal<Real>& normal) {
  return {{"mean_checksum", cluster::checksum(normal.mean().as_column())},
          {"covariance_checksum", cluster::checksum(normal.covariance())}};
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
