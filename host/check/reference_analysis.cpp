#include "host/check/reference_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/check/worst_error.hpp"

namespace mvnsim::reference {
namespace {

using Long = long double;
using Point = std::vector<Long>;

template <class Real>
Long rounding(Index terms) {
  return 4 * static_cast<Long>(terms + 8) * std::numeric_limits<Real>::epsilon();
}

Long dot(const Point& a, const Point& b) { return std::inner_product(a.begin(), a.end(), b.begin(), Long{0}); }

template <class Real>
Point row_of(MatrixView<const Real> rows, Index i) {
  Point x(rows.cols());
  for (Index j = 0; j < rows.cols(); ++j) x[j] = rows(i, j);
  return x;
}

/// The first standard normals behind the first values of a draw.
Point whitened(const Distribution& distribution, Point x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] -= distribution.mean()[i];
    for (std::size_t j = 0; j < i; ++j) x[i] -= distribution.lower()[i][j] * x[j];
    x[i] /= distribution.lower()[i][i];
  }
  return x;
}

Distribution likeliest(MatrixView<const double> rows) {
  const Index n = rows.rows();
  const Index p = rows.cols();
  Vector<double> mean(p);
  Matrix<double> cov(p, p);
  for (Index j = 0; j < p; ++j) {
    const Point column = row_of(rows.transposed(), j);
    mean[j] = static_cast<double>(std::accumulate(column.begin(), column.end(), Long{0}) / n);
    for (Index k = 0; k <= j; ++k) {
      Long sum = 0;
      for (Index i = 0; i < n; ++i) sum += (column[i] - mean[j]) * (Long{rows(i, k)} - mean[k]);
      cov(j, k) = cov(k, j) = static_cast<double>(sum / n);
    }
  }
  return {mean, cov};
}

/// But for a constant. In units of the first value, a large λ does not collapse the powers.
Long box_cox_loglik(const Point& x, Long lambda) {
  const auto n = static_cast<Long>(x.size());
  Point y;
  Long logs = 0;
  for (const Long value : x) {
    y.push_back(std::expm1(lambda * std::log(value / x[0])) / lambda);
    logs += std::log(value / x[0]);
  }
  const Long mean = std::accumulate(y.begin(), y.end(), Long{0}) / n;
  for (Long& value : y) value -= mean;
  return (lambda - 1) * logs - n / 2 * std::log(dot(y, y) / n);
}

}  // namespace

double components_error(MatrixView<const double> covariance, const PrincipalComponents& found) {
  const Index p = covariance.rows();
  WorstError worst;
  for (Index i = 0; i < p; ++i) {
    const Point axis = row_of(found.components.view(), i);
    for (Index j = 0; j < p; ++j) {
      worst.add(dot(row_of(covariance, j), axis), found.variances[i] * axis[j],
                rounding<double>(p) * found.variances[0]);
      worst.add(dot(row_of(found.components.view(), j), axis), i == j ? 1 : 0, rounding<double>(p));
    }
  }
  return worst.value();
}

template <class Real>
double scores_error(const PrincipalComponents& axes, MatrixView<const Real> rows, MatrixView<const Real> scores) {
  WorstError worst;
  for (Index i = 0; i < rows.rows(); ++i) {
    Point x = row_of(rows, i);
    for (Index j = 0; j < rows.cols(); ++j) x[j] = (x[j] - axes.mean[j]) / axes.scale[j];
    for (Index k = 0; k < scores.cols(); ++k) {
      worst.add(scores(i, k), dot(x, row_of(axes.components.view(), k)),
                rounding<Real>(rows.cols()) * std::sqrt(dot(x, x)));
    }
  }
  return worst.value();
}

template <class Real>
double conditional_error(const Distribution& distribution, MatrixView<const Real> given, MatrixView<const Real> means) {
  WorstError worst;
  for (Index i = 0; i < given.rows(); ++i) {
    const Point z = whitened(distribution, row_of(given, i));
    for (Index k = 0; k < means.cols(); ++k) {
      const Point& loadings = distribution.lower()[given.cols() + k];
      const Long mean = distribution.mean()[given.cols() + k];
      const Long size = std::abs(mean) + std::sqrt(dot(z, z) * dot(loadings, loadings));
      worst.add(means(i, k), mean + dot(z, loadings), rounding<Real>(given.cols()) * size);
    }
  }
  return worst.value();
}

double normality_error(MatrixView<const double> rows, const Normality& found) {
  const Distribution fitted = likeliest(rows);
  std::vector<Point> points;
  points.reserve(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) points.push_back(whitened(fitted, row_of(rows, i)));

  const auto n = static_cast<Long>(rows.rows());
  const auto p = static_cast<Long>(rows.cols());
  const Long beta2 = std::pow(n * (2 * p + 1) / 4, 2 / (p + 4)) / 2;
  Long skewness = 0;
  Long kurtosis = 0;
  Long henze_zirkler = n * std::pow(1 + 2 * beta2, -p / 2);
  for (const Point& a : points) {
    const Long square = dot(a, a);
    kurtosis += square * square / n;
    henze_zirkler -= 2 * std::pow(1 + beta2, -p / 2) * std::exp(-beta2 * square / (2 * (1 + beta2)));
    for (const Point& b : points) {
      const Long product = dot(a, b);
      skewness += product * product * product / (n * n);
      henze_zirkler += std::exp(-beta2 * (square + dot(b, b) - 2 * product) / 2) / n;
    }
  }
  WorstError worst;
  const Long bound = 16 * rounding<double>(rows.rows());
  worst.add(found.mardia_skewness.statistic, skewness, bound * (1 + skewness));
  worst.add(found.mardia_kurtosis.statistic, kurtosis, bound * kurtosis);
  worst.add(found.henze_zirkler.statistic, henze_zirkler, bound * (1 + henze_zirkler));
  return worst.value();
}

double box_cox_error(MatrixView<const double> rows, const BoxCox& found) {
  constexpr Long half_chi2 = 1.920729410347062L;
  WorstError worst;
  for (Index j = 0; j < rows.cols(); ++j) {
    const Point x = row_of(rows.transposed(), j);
    const Long lambda = found.transformation.lambdas[j];
    const Long step = 1e-4L * (found.intervals(j, 1) - found.intervals(j, 0));
    // The slope that would put the maximum a millionth of the interval away.
    worst.add(box_cox_loglik(x, lambda + step), box_cox_loglik(x, lambda - step), 3e-9L);
    for (const double end : {found.intervals(j, 0), found.intervals(j, 1)}) {
      worst.add(box_cox_loglik(x, lambda) - box_cox_loglik(x, end), half_chi2, 1e-6L);
    }
  }
  return worst.value();
}

template double scores_error(const PrincipalComponents&, MatrixView<const float>, MatrixView<const float>);
template double scores_error(const PrincipalComponents&, MatrixView<const double>, MatrixView<const double>);
template double conditional_error(const Distribution&, MatrixView<const float>, MatrixView<const float>);
template double conditional_error(const Distribution&, MatrixView<const double>, MatrixView<const double>);

}  // namespace mvnsim::reference
