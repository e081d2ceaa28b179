#include "host/cli/parents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "host/cli/data_file.hpp"
#include "host/cli/job.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cluster/identity.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

template <class Real>
NamedParent<Real> resampling(const Options& options, const std::string& path, Device device) {
  if (options.names_distribution()) {
    throw InvalidArgument(
        "a data parent has the mean and covariance of its table, so --cov, --mean and --model do not apply");
  }
  refuse_overwriting(path, options);
  DataFile file(path, options);
  const MatrixView<const double> rows = file.read_all();
  const Index p = rows.cols();
  const std::span values(rows.data(), rows.size());
  if (const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); }); bad != values.end()) {
    throw InvalidArgument(fmt::format("{} has {} in data row {}, {}; a table to resample must be complete", file.name(),
                                      std::isnan(*bad) ? "a missing value" : "an infinity",
                                      (bad - values.begin()) / p + 1, file.labels()[(bad - values.begin()) % p]));
  }
  try {
    // Every CPU gives the same factor, so ranks and shards need not pass it around.
    NamedParent<Real> opened{Parent<Real>::resampling(rows), "data:" + path, file.header()};
    if (!device.is_cpu()) opened.parent = opened.parent.on(device);
    if (is_divided(options)) opened.table_checksum = cluster::checksum(rows);
    note_lost_directions(opened.parent.moments(), "the covariance of " + file.name());
    return opened;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", file.name(), error.what()));
  }
}

}  // namespace

std::string resampled_file(const std::string& parent) {
  const std::size_t colon = parent.find(':');
  if (io::folded_name(parent.substr(0, colon)) != "data") return {};
  if (colon >= parent.size() - 1) throw InvalidArgument("the parent data needs a file, as in data:table.csv");
  return parent.substr(colon + 1);
}

template <class Real>
NamedParent<Real> NamedParent<Real>::open(const Options& options, Device device) {
  if (const std::string path = resampled_file(options.parent); !path.empty())
    return resampling<Real>(options, path, device);
  if (!options.columns.empty()) throw InvalidArgument("--columns applies only to --parent data:FILE");
  const Job<Real> job = Job<Real>::open(options, device, max_matrix_dim);
  const Parent<Real> parent(job.normal, options.parent);
  return {parent, parent.name(), job.names};
}

template <class Real>
void NamedParent<Real>::describe(Report& report) const {
  report["parent"] = label;
  cli::describe(report, parent.moments(), names);
}

template struct NamedParent<float>;
template struct NamedParent<double>;

}  // namespace mvnsim::cli
