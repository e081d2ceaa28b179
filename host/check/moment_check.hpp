// The CPU's check of a card's mean and covariance.
#pragma once

#include <algorithm>
#include <cmath>

#include "host/check/agreement.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {

/// Sums the rows where they are and on the CPU, and throws CheckFailed if the two disagree.
template <class Real>
void confirm_moments(MatrixView<const Real> rows) {
  const Moments theirs = moments(rows);
  const Moments ours = moments(to_host(rows));
  const double relative = rounding<double>(rows.rows());
  // Means of blocks are rounded before their differences enter the covariance.
  const auto sd = [&](Index i) { return rows.rows() > 1 ? std::sqrt(ours.cov(i, i)) : 0; };
  const auto mean_bound = [&](Index i) { return relative * sd(i) + rounding<double>(30) * std::abs(ours.mean[i]); };
  for (Index i = 0; i < rows.cols(); ++i) {
    if (!std::isfinite(ours.mean[i])) continue;
    require_close(theirs.mean[i], ours.mean[i], mean_bound(i), rows.device(),
                  [&] { return fmt::format("the mean of column {}", i + 1); });
    for (Index j = 0; j <= i; ++j) {
      const double bound = 2 * (mean_bound(i) * sd(j) + sd(i) * mean_bound(j)) + mean_bound(i) * mean_bound(j);
      if (!std::isfinite(bound * static_cast<double>(rows.rows()) / relative)) continue;  // The sums overflow.
      require_close(theirs.cov(i, j), ours.cov(i, j), bound, rows.device(),
                    [&] { return fmt::format("the covariance of columns {} and {}", i + 1, j + 1); });
    }
  }
}

/// The same for as many of the first rows as cost the CPU a few milliseconds.
template <class Real>
void confirm_first_moments(MatrixView<const Real> rows) {
  const Index count = std::clamp<Index>((Index{1} << 26) / (rows.cols() * rows.cols()), 16, 4096);
  confirm_moments(rows.rows(0, std::min(count, rows.rows())));
}

}  // namespace mvnsim
