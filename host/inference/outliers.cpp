#include <boost/math/special_functions/beta.hpp>
#include <cmath>

#include "host/inference/summary.hpp"
#include "host/runtime/arguments.hpp"
#include "mvnsim/cpu_check.hpp"
#include "mvnsim/diagnostics.hpp"

namespace mvnsim {
namespace {

Vector<double> squared_distances(const Normal<double>& model, const Data& data, Index count) {
  const Normal<double> there = model.on(data.device);
  std::optional<CpuCheck<double>> check;
  if (!data.device.is_cpu()) check.emplace(there);
  Vector<double> distances(count);
  for_each_chunk(data, [&](MatrixView<const double> chunk, Index first) {
    const VectorView<double> out = distances.view().slice(first, first + chunk.rows());
    if (!check) return model.mahalanobis2(chunk, out);
    const Vector<double> found = to_host(there.mahalanobis2(to_device(chunk, data.device)));
    for (Index i = 0; i < out.size(); ++i) out[i] = model.log_peak() - found[i] / 2;
    check->check_logpdf(chunk, out, 2);
    copy<double>(found.view().as_column(), out.as_column());
  });
  return distances;
}

}  // namespace

Outliers outliers(const Data& data, std::optional<double> alpha) {
  if (alpha) require_probability("alpha", *alpha);
  if (!known_rows(data)) return outliers(with_rows(data, hold_rows(data).view), alpha);
  const Summary summary(data);
  const Index rows = summary.n + summary.skipped_rows;
  const Index p = summary.mean.size();
  const Normal<double> model = summary.full_rank_model(p + 2, "a search for outliers");

  const auto n = static_cast<double>(summary.n);
  const auto k = static_cast<double>(p);
  Outliers found{summary.n, summary.skipped_rows, squared_distances(model, data, rows), alpha.value_or(0.05 / n), 0,
                 {}};
  found.cutoff = (n - 1) * (n - 1) / n * boost::math::ibetac_inv(k / 2, (n - k - 1) / 2, found.alpha);
  for (Index i = 0; i < rows; ++i) {
    if (found.squared_distances[i] > found.cutoff) found.rows.push_back(i);
  }
  return found;
}

}  // namespace mvnsim
