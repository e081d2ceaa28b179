#include "host/check/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/check/worst_error.hpp"
#include "mvnsim/random/philox.hpp"
#include "mvnsim/random/scalar_lane.hpp"

namespace mvnsim::reference {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

}  // namespace

template <class Real>
long double uniform(std::uint64_t bits, [[maybe_unused]] std::uint64_t next) {
  if constexpr (sizeof(Real) == 8) {
    return (static_cast<long double>(bits >> 12) + 0.5L) / 0x1p52L;
  } else {
    const long double exact =
        static_cast<float>(bits) / 0x1p32L + (static_cast<long double>(next % 256) + 0.5L) / 0x1p40L;
    return std::min(static_cast<float>(exact), 1 - 0x1p-24F);
  }
}

template <class Real>
std::vector<StandardNormal> normal_pair(std::uint64_t first, std::uint64_t second) {
  const long double u = uniform<Real>(first, second);
  const long double v =
      sizeof(Real) == 8 ? uniform<Real>(second, 0) : (static_cast<long double>(second >> 8) + 0.5L) / 0x1p24L;
  const long double radius = std::sqrt(-2 * std::log(u));
  return {{radius * std::cos(2 * pi * v), radius}, {radius * std::sin(2 * pi * v), radius}};
}

template <class Real>
std::vector<StandardNormal> standard_normals(std::uint64_t seed, std::uint64_t row, Index p) {
  std::vector<StandardNormal> normals;
  const auto append = [&](std::uint64_t first, std::uint64_t second) {
    for (const StandardNormal& normal : normal_pair<Real>(first, second)) normals.push_back(normal);
  };
  for (std::uint32_t block = 0; std::ssize(normals) < p; ++block) {
    std::uint32_t words[1][4] = {{block, 0, static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(row >> 32)}};
    random::philox<random::ScalarWords>(words, seed);
    const auto& w = words[0];
    if constexpr (sizeof(Real) == 8) {
      append(w[0] + (std::uint64_t{w[1]} << 32), w[2] + (std::uint64_t{w[3]} << 32));
    } else {
      append(w[0], w[1]);
      append(w[2], w[3]);
    }
  }
  normals.resize(p);
  return normals;
}

Distribution::Distribution(VectorView<const double> mean, MatrixView<const double> covariance) {
  for (Index i = 0; i < mean.size(); ++i) {
    mean_.push_back(mean[i]);
    std::vector<long double>& row = lower_.emplace_back(i + 1);
    for (Index j = 0; j <= i; ++j) {
      long double rest = covariance(i, j);
      for (Index k = 0; k < j; ++k) rest -= row[k] * lower_[j][k];
      row[j] = i == j ? std::sqrt(rest) : rest / lower_[j][j];
    }
  }
}

// Each normal may be off by 4·eps·r, the factor's entries by a few eps, and a sum of i terms by i·eps/2.
template <class Real>
double Distribution::draw_error(MatrixView<const Real> draws, Position where) const {
  WorstError worst;
  for (Index row = 0; row < draws.rows(); ++row) {
    const auto z = standard_normals<Real>(where.seed, where.first + row, std::ssize(mean_));
    for (Index i = 0; i < std::ssize(mean_); ++i) {
      long double x = mean_[i];
      long double magnitude = 0;
      for (Index j = 0; j <= i; ++j) {
        x += lower_[i][j] * z[j].value;
        magnitude += std::abs(lower_[i][j]) * z[j].radius;
      }
      worst.add(draws(row, i), x, eps<Real> * (std::abs(x) + (10 + static_cast<long double>(i)) * magnitude));
    }
  }
  return worst.value();
}

template <class Real>
double Distribution::form_error(MatrixView<const Real> points, VectorView<const Real> values, long double scale,
                                long double offset) const {
  const Index p = std::ssize(mean_);
  WorstError worst;
  std::vector<long double> y(p);
  for (Index row = 0; row < points.rows(); ++row) {
    long double q = 0;
    for (Index i = 0; i < p; ++i) {
      long double rest = points(row, i) - mean_[i];
      for (Index j = 0; j < i; ++j) rest -= lower_[i][j] * y[j];
      y[i] = rest / lower_[i][i];
      q += y[i] * y[i];
    }
    const long double offset_error = offset == 0 ? 0 : 2 * (std::abs(offset) + static_cast<long double>(p));
    worst.add(values[row], scale * q + offset,
              eps<Real> * ((16 + static_cast<long double>(p)) * std::abs(scale) * q + offset_error));
  }
  return worst.value();
}

template <class Real>
double Distribution::logpdf_error(MatrixView<const Real> points, VectorView<const Real> values) const {
  long double peak = 0;
  for (const auto& row : lower_) peak -= std::log(std::sqrt(2 * pi) * row.back());
  return form_error(points, values, -0.5L, peak);
}

template <class Real>
double Distribution::mahalanobis2_error(MatrixView<const Real> points, VectorView<const Real> values) const {
  return form_error(points, values, 1, 0);
}

// Sums are in float64 for either type, and their errors grow like the root of the rows in a block.
template <class Real>
double moments_error(MatrixView<const Real> rows, const Moments& moments) {
  const auto n = static_cast<long double>(rows.rows());
  std::vector<std::vector<long double>> centred(rows.cols(), std::vector<long double>(rows.rows()));
  std::vector<long double> sd(rows.cols());
  std::vector<long double> size(rows.cols());
  constexpr long double relative = 64 * eps<double>;
  WorstError worst;
  worst.add(moments.n, n, 0);
  for (Index i = 0; i < rows.cols(); ++i) {
    long double sum = 0;
    for (Index row = 0; row < rows.rows(); ++row) sum += static_cast<long double>(rows(row, i)) - rows(0, i);
    const long double mean = rows(0, i) + sum / n;
    for (Index row = 0; row < rows.rows(); ++row) centred[i][row] = rows(row, i) - mean;
    for (Index j = i; j >= 0; --j) {
      long double products = 0;
      for (Index row = 0; row < rows.rows(); ++row) products += centred[i][row] * centred[j][row];
      if (j == i) {
        sd[i] = std::sqrt(products / (n - 1));
        size[i] = sd[i] + std::abs(mean) / 64;
      }
      const long double bound = relative * (sd[i] * size[j] + size[i] * sd[j]) / 2;
      worst.add(moments.cov(i, j), products / (n - 1), bound);
      worst.add(moments.cov(j, i), products / (n - 1), bound);
    }
    worst.add(moments.mean[i], mean, relative * (sd[i] + std::abs(mean) / 4));
  }
  return worst.value();
}

Example::Example(Index p) : mean(p), covariance(p, p) {
  const auto sd = [](Index i) { return 0.5 + static_cast<double>(i % 5); };
  const double weight = 0.8 / std::sqrt(static_cast<double>(p + 2));
  for (Index i = 0; i < p; ++i) {
    mean[i] = static_cast<double>(i % 7) * 0.75 - 2;
    // The identity plus a matrix of rank four.
    for (Index j = 0; j < p; ++j) {
      const auto lag = static_cast<double>(i - j);
      covariance(i, j) = sd(i) * sd(j) * ((i == j ? 1 : 0) + weight * (std::cos(0.7 * lag) + std::cos(2.1 * lag) / 2));
    }
  }
}

template long double uniform<float>(std::uint64_t, std::uint64_t);
template long double uniform<double>(std::uint64_t, std::uint64_t);
template std::vector<StandardNormal> normal_pair<float>(std::uint64_t, std::uint64_t);
template std::vector<StandardNormal> normal_pair<double>(std::uint64_t, std::uint64_t);
template std::vector<StandardNormal> standard_normals<float>(std::uint64_t, std::uint64_t, Index);
template std::vector<StandardNormal> standard_normals<double>(std::uint64_t, std::uint64_t, Index);
template double Distribution::draw_error(MatrixView<const float>, Position) const;
template double Distribution::draw_error(MatrixView<const double>, Position) const;
template double Distribution::logpdf_error(MatrixView<const float>, VectorView<const float>) const;
template double Distribution::logpdf_error(MatrixView<const double>, VectorView<const double>) const;
template double Distribution::mahalanobis2_error(MatrixView<const float>, VectorView<const float>) const;
template double Distribution::mahalanobis2_error(MatrixView<const double>, VectorView<const double>) const;
template double moments_error(MatrixView<const float>, const Moments&);
template double moments_error(MatrixView<const double>, const Moments&);

}  // namespace mvnsim::reference
