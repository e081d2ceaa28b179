#include "host/cli/parents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/names.hpp"
#include "host/io/table.hpp"

namespace mvnsim::cli {
namespace {

template <class Real>
NamedParent<Real> resampling(const Options& options, const std::string& path, Device device) {
  if (!options.covariance.empty() || !options.mean.empty() || !options.model.empty()) {
    throw InvalidArgument(
        "a data parent has the mean and covariance of its table, so --cov, --mean and --model do not apply");
  }
  refuse_overwriting(path, options);
  const auto table = io::open_table(path, {.note = note, .has_header = options.has_header});
  const std::vector<Index> chosen =
      options.columns.empty() ? table->data_columns() : io::select_columns(*table, options.columns);
  const Index p = std::ssize(chosen);
  const Index step = std::max<Index>(65536 / std::max<Index>(p, 1), 1);
  std::vector<double> values;
  Index rows = 0;
  for (Index got = step; got == step; rows += got) {
    values.resize((rows + step) * p);
    got = table->read(chosen, MatrixView<double>(values.data() + rows * p, step, p));
  }
  values.resize(rows * p);
  if (const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); }); bad != values.end()) {
    const Index column = chosen[(bad - values.begin()) % p];
    const std::string& name = table->columns()[column].name;
    throw InvalidArgument(fmt::format("{} has {} in data row {}, column {}{}; a table to resample must be complete",
                                      table->name(), std::isnan(*bad) ? "a missing value" : "an infinity",
                                      (bad - values.begin()) / p + 1, column + 1,
                                      name.empty() ? "" : " (" + name + ")"));
  }
  try {
    NamedParent<Real> opened{Parent<Real>::resampling({values.data(), rows, p}, device), "data:" + path,
                             table->names_of(chosen)};
    note_lost_directions(opened.parent.moments(), "the covariance of " + table->name());
    return opened;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", table->name(), error.what()));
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
