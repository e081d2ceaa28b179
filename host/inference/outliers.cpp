#include <boost/math/special_functions/beta.hpp>
#include <cmath>

#include "host/inference/summary.hpp"
#include "host/runtime/arguments.hpp"
#include "mvnsim/cpu_check.hpp"
#include "mvnsim/diagnostics.hpp"

namespace mvnsim {
namespace {

Vector<double> squared_distances(const Normal<double>& model, MatrixView<const double> rows, Device device) {
  if (device.is_cpu()) return model.mahalanobis2(rows);
  const Normal<double> there = model.on(device);
  CpuCheck<double> check(there);
  Vector<double> distances(rows.rows());
  Data near(rows);
  near.device = device;
  for_each_chunk(near, [&](MatrixView<const double> chunk, Index first) {
    const VectorView<double> out = distances.view().slice(first, first + chunk.rows());
    const Vector<double> found = to_host(there.mahalanobis2(to_device(chunk, device)));
    for (Index i = 0; i < out.size(); ++i) out[i] = model.log_peak() - found[i] / 2;
    check.check_logpdf(chunk, out, 2);
    copy<double>(found.view().as_column(), out.as_column());
  });
  return distances;
}

}  // namespace

Outliers outliers(const Data& data, std::optional<double> alpha) {
  if (alpha) require_probability("alpha", *alpha);
  const HeldRows held = hold_rows(data);
  const Summary summary(with_rows(data, held.view));
  const Index p = held.view.cols();
  const Normal<double> model = summary.full_rank_model(p + 2, "a search for outliers");

  const auto n = static_cast<double>(summary.n);
  const auto k = static_cast<double>(p);
  Outliers found{
      summary.n, summary.skipped_rows, squared_distances(model, held.view, data.device), alpha.value_or(0.05 / n), 0,
      {}};
  found.cutoff = (n - 1) * (n - 1) / n * boost::math::ibetac_inv(k / 2, (n - k - 1) / 2, found.alpha);
  for (Index i = 0; i < held.view.rows(); ++i) {
    if (found.squared_distances[i] > found.cutoff) found.rows.push_back(i);
  }
  return found;
}

}  // namespace mvnsim
