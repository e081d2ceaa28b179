#include "host/check/reference_matrices.hpp"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <cmath>
#include <numeric>

#include "host/check/reference_variates.hpp"
#include "host/check/worst_error.hpp"

namespace mvnsim::reference {
namespace {

constexpr std::uint32_t wishart_purpose = 2;
constexpr std::uint32_t inverse_wishart_purpose = 3;
constexpr std::uint32_t normal_statistics_purpose = 4;
constexpr std::uint32_t parents_purpose = 5;

long double dot(const Row& a, const Row& b) {
  return std::inner_product(a.begin(), a.begin() + std::min(std::ssize(a), std::ssize(b)), b.begin(), 0.0L);
}

Rows transposed(const Rows& a) {
  Rows result(a.back().size(), Row(a.size()));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a[i].size(); ++j) result[j][i] = a[i][j];
  }
  return result;
}

/// a·bᵀ. A short row ends in zeros.
Rows product_rows(const Rows& a, const Rows& b) {
  Rows result(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const Row& row : b) result[i].push_back(dot(a[i], row));
  }
  return result;
}

/// Row i of the result solves lower·x = row i.
Rows solved(const Rows& lower, Rows rows) {
  for (Row& x : rows) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = (x[i] - std::inner_product(x.begin(), x.begin() + i, lower[i].begin(), 0.0L)) / lower[i][i];
    }
  }
  return rows;
}

Rows cholesky(const Rows& a) {
  Rows lower(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) lower[i].push_back((a[i][j] - dot(lower[i], lower[j])) / lower[j][j]);
    lower[i].push_back(std::sqrt(a[i][i] - dot(lower[i], lower[i])));
  }
  return lower;
}

Rows identity(std::size_t p) {
  Rows rows(p, Row(p));
  for (std::size_t i = 0; i < p; ++i) rows[i][i] = 1;
  return rows;
}

long double squares(const Rows& a) {
  long double sum = 0;
  for (const Row& row : a) sum += dot(row, row);
  return sum;
}

long double log_det(const Rows& lower) {
  long double sum = 0;
  for (std::size_t i = 0; i < lower.size(); ++i) sum += 2 * std::log(lower[i][i]);
  return sum;
}

Row counting_down(long double first, std::size_t count) {
  Row values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(first - i);
  return values;
}

struct Statistics {
  Row error;        ///< x̄ - μ
  Rows covariance;  ///< S
  /// The mean square of the standardised observations, and the relative error of the variates behind them.
  long double size;
  long double rounding;
};

template <class Real>
std::optional<Statistics> statistics_of(const SampleCase& sample, Position which) {
  const Rows& lower = sample.moments.lower();
  const std::size_t p = lower.size();
  const auto n = static_cast<long double>(sample.n);
  Statistics found{{}, {}, 1, 64 * eps<Real>};
  Rows centred;  // A row for each variable, whose products sum to (n - 1)·S.
  if (sample.law == "normal") {
    Place place{which.seed, which.first, normal_statistics_purpose, 4, 0};
    const auto factor = bartlett<double>(counting_down(n - 1, p), place, found.rounding);
    if (!factor) return std::nullopt;
    const Row z = variates<double>("normal", place, static_cast<Index>(p));
    for (const Row& row : lower) found.error.push_back(dot(row, z) / std::sqrt(n));
    centred = product_rows(lower, transposed(*factor));
    found.size += (squares(*factor) + dot(z, z)) / n;
  } else {
    Rows columns;
    for (std::uint32_t j = 0; j < p; ++j) {
      columns.push_back(variates<Real>(sample.law, {which.seed, which.first, parents_purpose, 0, j}, sample.n));
    }
    found.size += squares(columns) / n;
    centred = product_rows(lower, transposed(columns));
    for (Row& row : centred) {
      found.error.push_back(std::accumulate(row.begin(), row.end(), 0.0L) / n);
      for (long double& value : row) value -= found.error.back();
    }
  }
  found.covariance = product_rows(centred, centred);
  for (Row& row : found.covariance) {
    for (long double& value : row) value /= n - 1;
  }
  found.rounding += 8 * (p + std::sqrt(std::min(n, 1024.0L))) * eps<double>;
  return found;
}

}  // namespace

template <class Real>
double WishartCase::draw_error(MatrixView<const Real> draws, Position where) const {
  const Rows& lower = scale.lower();
  const std::size_t p = lower.size();
  Row diagonal = counting_down(df, p);
  if (inverse) std::ranges::reverse(diagonal);
  WorstError worst;
  for (Index item = 0; item < draws.rows(); ++item) {
    long double rounding = 0;
    const auto triangle = bartlett<Real>(
        diagonal, {where.seed, where.first + item, inverse ? inverse_wishart_purpose : wishart_purpose, 0, 0},
        rounding);
    if (!triangle) continue;
    const Rows columns = inverse ? solved(*triangle, identity(p)) : transposed(*triangle);
    const Rows factor = product_rows(lower, columns);
    const Rows expected = product_rows(factor, factor);
    // A normal's error is relative to its pair's radius, and not to itself.
    const long double size = (squares(columns) + (inverse ? 0 : 8)) / p;
    rounding = (rounding + 8 * (p + 4) * eps<Real>)*(inverse ? std::sqrt((squares(*triangle) + 8) * size) : 1);
    for (std::size_t e = 0; e < p * p; ++e) {
      const Row& a = lower[e / p];
      const Row& b = lower[e % p];
      worst.add(draws(item, e), expected[e / p][e % p], 2 * rounding * size * std::sqrt(dot(a, a) * dot(b, b)));
    }
  }
  return worst.value();
}

template <class Real>
double WishartCase::logpdf_error(MatrixView<const Real> matrices, VectorView<const Real> values) const {
  const std::size_t p = scale.lower().size();
  long double constant = df * p / 2 * std::log(2.0L) + p * (p - 1) / 4.0L * std::log(std::acos(-1.0L));
  for (const long double each : counting_down(df, p)) constant += boost::math::lgamma(each / 2);
  WorstError worst;
  for (Index item = 0; item < matrices.rows(); ++item) {
    Rows x(p);
    for (std::size_t e = 0; e < p * p; ++e) x[e / p].push_back(matrices(item, e));
    const Rows factor = cholesky(x);
    const Rows& top = inverse ? scale.lower() : factor;
    const Rows& bottom = inverse ? factor : scale.lower();
    const long double trace = squares(solved(bottom, transposed(top)));
    const long double terms[] = {df / 2 * log_det(top), -df / 2 * log_det(bottom), -0.5L * (p + 1) * log_det(factor),
                                 -trace / 2, -constant};
    long double sum = 0;
    long double size = (df + p) * p;
    for (const long double term : terms) {
      sum += term;
      size += std::abs(term);
    }
    const long double condition = trace * squares(solved(top, transposed(bottom))) / (p * p);
    worst.add(values[item], sum, 8 * (p + 8) * eps<double> * condition * size + eps<Real> * std::abs(sum));
  }
  return worst.value();
}

template <class Real>
double SampleCase::statistics_error(MatrixView<const Real> means, MatrixView<const Real> covariances,
                                    Position where) const {
  const Rows& lower = moments.lower();
  const std::size_t p = lower.size();
  WorstError worst;
  for (Index item = 0; item < means.rows(); ++item) {
    const auto expected = statistics_of<Real>(*this, {where.seed, where.first + item});
    for (std::size_t i = 0; i < p && expected; ++i) {
      const long double bound = (expected->rounding + eps<Real>)*expected->size * std::sqrt(dot(lower[i], lower[i]));
      const long double mean = moments.mean()[i] + expected->error[i];
      worst.add(means(item, i), mean, bound + eps<Real> * std::abs(mean));
      for (std::size_t j = 0; j < p; ++j) {
        worst.add(covariances(item, i * p + j), expected->covariance[i][j], bound * std::sqrt(dot(lower[j], lower[j])));
      }
    }
  }
  return worst.value();
}

template <class Real>
double SampleCase::clt_error(const CltSize& found, Index replicates, std::uint64_t seed) const {
  const Rows& lower = moments.lower();
  const auto p = static_cast<double>(lower.size());
  const auto size = static_cast<double>(n);
  const Rows truth = product_rows(lower, lower);
  const long double limits[] = {quantile(boost::math::chi_squared(p), 0.95),
                                quantile(boost::math::fisher_f(p, size - p), 0.95) * p * (size - 1) / (size - p)};
  long double errors[2] = {};
  long double beyond[2] = {};
  long double doubtful = 0;
  long double rounding = 0;
  for (Index replicate = 0; replicate < replicates; ++replicate) {
    auto sample = statistics_of<Real>(*this, {seed, static_cast<std::uint64_t>(replicate)});
    if (!sample) return 0;
    const long double forms[] = {size * squares(solved(lower, {sample->error})),
                                 size * squares(solved(cholesky(sample->covariance), {sample->error}))};
    for (int k = 0; k < 2; ++k) {
      beyond[k] += forms[k] > limits[k] ? 1 : 0;
      doubtful += std::abs(forms[k] / limits[k] - 1) < 100 * sample->rounding ? 1 : 0;
    }
    errors[0] += dot(sample->error, sample->error);
    for (std::size_t e = 0; e < truth.size() * truth.size(); ++e) {
      errors[1] += std::pow(
          sample->covariance[e / truth.size()][e % truth.size()] - truth[e / truth.size()][e % truth.size()], 2);
    }
    rounding = std::max(rounding, sample->rounding * std::sqrt(size));
  }
  if (!found.cov_error || !found.hotelling_size) return std::numeric_limits<double>::infinity();
  WorstError worst;
  const long double roots[] = {std::sqrt(errors[0] / replicates), std::sqrt(errors[1] / replicates)};
  worst.add(found.mean_error.value, roots[0], rounding * roots[0]);
  worst.add(found.cov_error->value, roots[1], rounding * roots[1]);
  worst.add((1 - found.coverage.value) * replicates, beyond[0], doubtful + 0.5);
  worst.add(found.hotelling_size->value * replicates, beyond[1], doubtful + 0.5);
  return worst.value();
}

template double WishartCase::draw_error(MatrixView<const float>, Position) const;
template double WishartCase::draw_error(MatrixView<const double>, Position) const;
template double WishartCase::logpdf_error(MatrixView<const float>, VectorView<const float>) const;
template double WishartCase::logpdf_error(MatrixView<const double>, VectorView<const double>) const;
template double SampleCase::statistics_error(MatrixView<const float>, MatrixView<const float>, Position) const;
template double SampleCase::statistics_error(MatrixView<const double>, MatrixView<const double>, Position) const;
template double SampleCase::clt_error<float>(const CltSize&, Index, std::uint64_t) const;
template double SampleCase::clt_error<double>(const CltSize&, Index, std::uint64_t) const;

}  // namespace mvnsim::reference
