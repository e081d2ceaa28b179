#include "host/inference/missing_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/inference/summary.hpp"
#include "host/runtime/dense.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

std::vector<Index> columns_of(const std::string& key, Index p, bool missing) {
  std::vector<Index> columns;
  for (Index j = 0; j < p; ++j) {
    if (((key[j / 8] >> j % 8 & 1) != 0) == missing) columns.push_back(j);
  }
  return columns;
}

void require_pairs(const ReducedData& data, const Labels& labels) {
  const Index p = data.centre.size();
  RowMajor neither = RowMajor::Zero(p, p);
  for (const ReducedData::Group& group : data.groups) {
    for (const Index i : group.missing) {
      for (const Index j : group.missing) neither(i, j) += static_cast<double>(group.count);
    }
  }
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double both = data.observed[i] + data.observed[j] + neither(i, j) - static_cast<double>(data.n);
      if (both >= 3) continue;
      throw InvalidArgument(
          fmt::format("too few rows: {} and {} both have a value in {}, and their covariance needs 3 or more",
                      label_of(labels, j), label_of(labels, i), both == 0 ? "none" : fmt::format("only {}", both)));
    }
  }
}

}  // namespace

void MissingPatterns::Pattern::fold() {
  const Index count = std::ssize(waiting) / width;
  if (count == 0) return;
  Eigen::Map<RowMajor> rows(waiting.data(), count, width);
  // Measured from the first row, a constant column is exactly zero.
  const Eigen::RowVectorXd origin = rows.row(0);
  rows.rowwise() -= origin;
  const Eigen::RowVectorXd offset = rows.colwise().mean();
  rows.rowwise() -= offset;
  if (folded == 0) {
    mean = origin + offset;
    scatter = RowMajor::Zero(width, width);
  }
  const Eigen::VectorXd shift = (origin + offset).transpose() - mean;
  const double share = static_cast<double>(count) / static_cast<double>(folded + count);
  scatter += gram(rows.transpose()) + share * static_cast<double>(folded) * shift * shift.transpose();
  mean += share * shift;
  folded += count;
  waiting.clear();
}

void MissingPatterns::add(VectorView<const double> row) {
  key_.assign((row.size() + 7) / 8, '\0');
  Index width = row.size();
  for (Index j = 0; j < row.size(); ++j) {
    if (!std::isnan(row[j])) continue;
    key_[j / 8] = static_cast<char>(key_[j / 8] | 1 << j % 8);
    --width;
  }
  if (width == 0) return;
  Pattern& pattern = patterns_[key_];
  pattern.width = width;
  if (pattern.waiting.empty()) pattern.waiting.reserve(width);
  for (Index j = 0; j < row.size(); ++j) {
    if (!std::isnan(row[j])) pattern.waiting.push_back(row[j]);
  }
  // Fewer rows than this cost EM less as they are than the eigenvectors of their scatter would.
  if (std::ssize(pattern.waiting) >= width * std::max<Index>(64, 4 * width)) pattern.fold();
}

void MissingPatterns::find_scales(ReducedData& data, const Labels& labels) const {
  const Index p = data.centre.size();
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(p);
  const auto merge = [&](Index j, double count, double mean, double scatter) {
    const double shift = mean - data.centre[j];
    const double share = count / (data.observed[j] + count);
    squares[j] += scatter + share * data.observed[j] * shift * shift;
    data.centre[j] += share * shift;
    data.observed[j] += count;
  };
  for (const auto& [key, pattern] : patterns_) {
    const std::vector<Index> columns = columns_of(key, p, false);
    for (Index k = 0; k < pattern.width; ++k) {
      if (pattern.folded > 0) {
        merge(columns[k], static_cast<double>(pattern.folded), pattern.mean[k], pattern.scatter(k, k));
      }
      for (Index at = k; at < std::ssize(pattern.waiting); at += pattern.width) {
        merge(columns[k], 1, pattern.waiting[at], 0);
      }
    }
  }
  for (Index j = 0; j < p; ++j) {
    if (data.observed[j] == 0) throw InvalidArgument(label_of(labels, j) + " has no values; leave it out");
    // The other columns and a constant can fit p values exactly.
    if (data.observed[j] <= static_cast<double>(p)) {
      throw InvalidArgument(
          fmt::format("too few rows: {} has a value in only {}, and a fit of {} columns needs {} or more",
                      label_of(labels, j), data.observed[j], p, p + 1));
    }
    require_usable_column(labels, j, data.centre[j], squares[j] / data.observed[j]);
  }
  data.scale = squares.cwiseQuotient(data.observed).cwiseSqrt();
}

ReducedData MissingPatterns::reduce(const Moments& complete, const Labels& labels) && {
  const Index p = complete.mean.size();
  if (complete.n > 0) {
    const RowMajor scatter = static_cast<double>(complete.n - 1) * as_eigen(complete.cov.view());
    patterns_[std::string((p + 7) / 8, '\0')] = {
        p, {}, complete.n, as_eigen(complete.mean.view()), complete.n > 1 ? scatter : RowMajor::Zero(p, p)};
  }
  Index rows = 0;
  for (auto& [key, pattern] : patterns_) {
    if (pattern.folded > 0) pattern.fold();
    rows += pattern.folded > 0 ? pattern.width + 1 : std::ssize(pattern.waiting) / pattern.width;
  }
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(p);
  ReducedData data{zeros, zeros, zeros, 0, {}, RowMajor::Zero(rows, p + 1)};
  find_scales(data, labels);

  Index next = 0;
  while (!patterns_.empty()) {
    const auto entry = patterns_.extract(patterns_.begin());
    const Pattern& pattern = entry.mapped();
    const std::vector<Index> columns = columns_of(entry.key(), p, false);
    const Index begin = next;
    const auto add_point = [&](const double* values, double weight) {
      for (const Index j : columns) data.rows(next, j) = weight * (*values++ - data.centre[j]) / data.scale[j];
      data.rows(next++, p) = weight;
    };
    for (Index at = 0; at < std::ssize(pattern.waiting); at += pattern.width) add_point(&pattern.waiting[at], 1);
    if (pattern.folded > 0) {
      add_point(pattern.mean.data(), std::sqrt(static_cast<double>(pattern.folded)));
      const Eigen::VectorXd inverse = data.scale(columns).cwiseInverse();
      const EigenSystem system = symmetric_eigen(inverse.asDiagonal() * pattern.scatter * inverse.asDiagonal());
      data.rows(Eigen::seqN(next, pattern.width), columns) =
          system.values.cwiseMax(0).cwiseSqrt().asDiagonal() * system.vectors;
      next += pattern.width;
    }
    const Index count = pattern.folded > 0 ? pattern.folded : next - begin;
    data.groups.push_back({columns_of(entry.key(), p, true), count, begin, next});
    data.n += count;
  }
  require_pairs(data, labels);
  return data;
}

}  // namespace mvnsim
