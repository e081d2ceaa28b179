#include "host/distributions/covariance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "host/runtime/eigen.hpp"
#include "host/runtime/tiles.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

std::string entry(Index i, Index j) { return fmt::format("row {}, column {}", i + 1, j + 1); }

[[noreturn]] void refuse(const std::string& reason) {
  throw InvalidArgument(fmt::format("not a covariance matrix: {} (counting from 1)", reason));
}

/// Names the fault of the entries (i, j) and (j, i), j < i.
[[noreturn]] void refuse_pair(MatrixView<const double> cov, Index i, Index j) {
  for (const auto& [row, col] : {std::pair{j, i}, {i, j}}) {
    if (!std::isfinite(cov(row, col))) refuse(fmt::format("it has {} in {}", cov(row, col), entry(row, col)));
  }
  if (cov(i, i) == 0 || cov(j, j) == 0) {
    const Index constant = cov(i, i) == 0 ? i : j;
    const auto [row, col] = cov(j, i) != 0 ? std::pair{j, i} : std::pair{i, j};
    refuse(fmt::format("variable {} has no variance, yet a covariance of {} in {}", constant + 1, cov(row, col),
                       entry(row, col)));
  }
  if (cov(i, j) == cov(j, i)) {
    refuse(fmt::format("the {} in {} is far larger than the variances allow", cov(j, i), entry(j, i)));
  }
  refuse(
      fmt::format("it is not symmetric, with {} in {} but {} in {}", cov(j, i), entry(j, i), cov(i, j), entry(i, j)));
}

void symmetrise(MatrixView<double> covariance, const double* inverse_sd, double limit) {
  // A cache line of rows at a time, so that each line of the upper triangle is fetched once.
  constexpr Index band = 8;
  for (Index top = 0; top < covariance.rows(); top += band) {
    const Index bottom = std::min(top + band, covariance.rows());
    for (Index j = 0; j < bottom; ++j) {
      for (Index i = std::max(top, j + 1); i < bottom; ++i) {
        const double gap = covariance(j, i) - covariance(i, j);
        if (gap == 0) [[likely]]
          continue;
        const bool varies = inverse_sd[i] > 0 && inverse_sd[j] > 0;
        if (!varies || !(std::abs(gap) * inverse_sd[i] * inverse_sd[j] <= limit)) refuse_pair(covariance, i, j);
        covariance(j, i) = covariance(i, j) += gap / 2;
      }
    }
  }
}

}  // namespace

Standardised standardise(MatrixView<double> covariance, double epsilon) {
  const Index p = covariance.rows();
  Standardised result{Vector<double>(p), Vector<double>(p), Matrix<double>(p, p)};
  for (Index i = 0; i < p; ++i) {
    const double variance = covariance(i, i);
    if (!std::isfinite(variance)) refuse(fmt::format("it has {} in {}", variance, entry(i, i)));
    if (variance < 0) refuse(fmt::format("it has the negative variance {} in {}", variance, entry(i, i)));
    result.sd[i] = std::sqrt(variance);
    result.inverse_sd[i] = variance > 0 ? 1 / result.sd[i] : 0;
  }

  const double* const inverse_sd = result.inverse_sd.data();
  symmetrise(covariance, inverse_sd, std::sqrt(epsilon));
  Eigen::VectorXd sums(p);
  for_each_tile(Device::cpu(), p, p, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      const double* const from = &covariance(i, 0);
      double* const row = &result.correlation(i, 0);
      const double own = inverse_sd[i];
      // Both triangles multiply in the same order.
      for (Index j = 0; j < i; ++j) row[j] = unless_negligible(from[j] * own * inverse_sd[j]);
      for (Index j = i; j < p; ++j) row[j] = unless_negligible(from[j] * inverse_sd[j] * own);
      row[i] = 1;
      sums[i] = Eigen::Map<const Eigen::VectorXd>(row, p).cwiseAbs().sum();
    }
  });
  for (Index i = 0; i < p; ++i) {
    if (inverse_sd[i] > 0 && std::isfinite(sums[i])) continue;
    for (Index j = 0; j < p; ++j) {
      if (std::isfinite(result.correlation(i, j)) && (inverse_sd[i] > 0 || covariance(i, j) == 0)) continue;
      refuse_pair(covariance, std::max(i, j), std::min(i, j));
    }
  }
  result.norm = sums.maxCoeff();
  return result;
}

}  // namespace mvnsim
