#include "host/inference/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/check/moment_check.hpp"
#include "host/distributions/normal_model.hpp"
#include "host/runtime/eigen.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

/// Most arrays are complete, and are summed where they lie. A gap shows in the means.
template <class Real>
std::optional<Moments> sum_in_place(MatrixView<const Real> rows, Device device) {
  if (!rows.device().shares_memory_with(device)) return std::nullopt;
  const MatrixView<const Real> there(rows.data(), rows.rows(), rows.cols(), rows.strides(), device);
  if (!device.is_cpu()) confirm_first_moments(there);
  Moments found = moments(there);
  return as_eigen(found.mean.view()).allFinite() ? std::optional(std::move(found)) : std::nullopt;
}

std::optional<Moments> sum_in_place(const Data::Source& /*source*/, Device /*device*/) { return std::nullopt; }

}  // namespace

Summary::Summary(const Data& data, const std::function<void(VectorView<const double>)>& use_incomplete)
    : labels(data.labels), missing(dim_of(data)) {
  const Index p = std::ssize(missing);
  check_dimension(p);
  Moments& found = *this;
  if (auto whole = std::visit([&](const auto& rows) { return sum_in_place(rows, data.device); }, data.rows)) {
    found = std::move(*whole);
    return;
  }
  MomentAccumulator<double> sums(p, data.device);
  bool checked = data.device.is_cpu();
  for_each_chunk(data, [&](MatrixView<const double> rows, Index first) {
    const HeldRows complete = complete_rows(rows, labels, first, [&](Index i) {
      ++skipped_rows;
      for (Index j = 0; j < p; ++j) missing[j] += std::isnan(rows(i, j)) ? 1 : 0;
      if (use_incomplete) use_incomplete({&rows(i, 0), p, rows.strides().col});
    });
    if (data.device.is_cpu()) return sums.add(complete.view);
    const Matrix<double> there = to_device(complete.view, data.device);
    if (there.rows() > 0 && !std::exchange(checked, true)) confirm_first_moments(there.view());
    sums.add(there);
  });
  found = sums.result();
}

void Summary::require_rows(Index least, const char* method) const {
  const Index p = mean.size();
  if (n >= least) {
    for (Index j = 0; j < p; ++j) require_usable_column(labels, j, mean[j], cov(j, j), true);
    return;
  }
  std::string text = fmt::format("too few rows: {} needs {} or more for {} column{}, and there {} {}", method, least, p,
                                 p == 1 ? "" : "s", n == 1 ? "is" : "are", n);
  if (const auto worst = std::ranges::max_element(missing); *worst > 0) {
    text += fmt::format(" without a gap; {} is missing in {} of the other {}",
                        label_of(labels, worst - missing.begin()), *worst, skipped_rows);
  }
  throw InvalidArgument(text);
}

void Summary::require_variation() const {
  for (Index j = 0; j < mean.size(); ++j) require_usable_column(labels, j, mean[j], cov(j, j));
}

Normal<double> Summary::full_rank_model(Index least_rows, const char* method) const {
  require_rows(least_rows, method);
  require_variation();
  Normal<double> model(mean, cov, summed_epsilon);
  require_full_rank(model, labels, method);
  return model;
}

void require_usable_column(const Labels& labels, Index j, double mean, double variance, bool may_be_constant) {
  if (!(variance < 1e300)) {
    throw InvalidArgument(fmt::format("{} has values too large to square; use other units", label_of(labels, j)));
  }
  if (may_be_constant || !is_constant(mean, variance)) return;
  throw InvalidArgument(
      fmt::format("{} is constant at {:.12g}, as far as float64 can tell; leave it out", label_of(labels, j), mean));
}

void require_full_rank(const Normal<double>& model, const Labels& labels, const char* method) {
  const NormalModel& factors = model.model();
  if (!factors.is_singular()) return;
  // The last column that takes part in any tie is a combination of those before it.
  const Eigen::VectorXd parts =
      (as_eigen(factors.null_space.view()) * as_eigen(factors.sd.view()).asDiagonal()).colwise().norm();
  Index last = parts.size() - 1;
  while (parts[last] < 1e-4 * parts.maxCoeff()) --last;
  throw InvalidArgument(
      fmt::format("{} is a linear combination of the columns before it, and {} needs none to be; "
                  "leave it out",
                  label_of(labels, last), method));
}

}  // namespace mvnsim
