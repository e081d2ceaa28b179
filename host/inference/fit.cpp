#include "mvnsim/fit.hpp"

#include <fmt/format.h>

#include <boost/math/distributions/fisher_f.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/inference/em.hpp"
#include "host/inference/summary.hpp"
#include "host/runtime/arguments.hpp"
#include "host/studies/hotelling.hpp"

namespace mvnsim {

Fit fit(const Data& data) {
  Fit found;
  MissingPatterns patterns;
  Summary summary(data, [&](VectorView<const double> row) {
    Index gaps = 0;
    for (Index j = 0; j < row.size(); ++j) gaps += std::isnan(row[j]) ? 1 : 0;
    ++(gaps < row.size() ? found.incomplete_rows : found.skipped_rows);
    if (gaps == row.size()) return;
    found.missing_cells += gaps;
    patterns.add(row);
  });
  const Index p = summary.mean.size();
  found.n = summary.n + found.incomplete_rows;
  found.epsilon = summed_epsilon;
  const auto n = static_cast<double>(found.n);

  if (found.incomplete_rows == 0) {
    summary.require_rows(p + 1, "a fit");
    summary.require_variation();
    found.mean = std::move(summary.mean);
    found.sample_cov = std::move(summary.cov);
    found.cov = to_matrix(as_eigen(found.sample_cov.view()) * ((n - 1) / n));
  } else {
    if (found.n <= p) {
      throw InvalidArgument(
          fmt::format("too few rows: a fit needs {} or more for {} columns, and there are {}", p + 1, p, found.n));
    }
    const EmResult estimate = run_em(std::move(patterns).reduce(summary, data.labels), data.labels);
    found.mean = to_vector(estimate.mean);
    found.cov = to_matrix(estimate.cov);
    found.sample_cov = to_matrix(estimate.cov * (n / (n - 1)));
    found.loglik = estimate.loglik;
    found.em_iterations = estimate.iterations;
  }

  const Normal<double> model(found.mean, found.cov, found.epsilon);
  found.rank = model.rank();
  if (found.incomplete_rows == 0) found.loglik = n * (model.log_peak() - static_cast<double>(found.rank) / 2);
  found.log_generalised_variance = found.rank < p ? -std::numeric_limits<double>::infinity()
                                                  : model.log_det() - static_cast<double>(p) * std::log1p(-1 / n);
  return found;
}

MeanTest hotelling(const Data& data, VectorView<const double> null_mean, double alpha) {
  const Index p = dim_of(data);
  require_probability("alpha", alpha);
  require_finite_vector("the mean to test", null_mean, p);
  Summary summary(data);
  const Normal<double> model = summary.full_rank_model(p + 1, "the T-squared test");
  const auto n = static_cast<double>(summary.n);
  const auto k = static_cast<double>(p);

  MeanTest test{summary.n, summary.skipped_rows, std::move(summary.mean), 0, 0, 0, 0, Matrix<double>(p, 2)};
  test.statistic = n * model.mahalanobis2(null_mean.as_column().transposed())[0];
  test.f = test.statistic * (n - k) / (k * (n - 1));
  test.p_value = test.f < 1e300 ? cdf(complement(boost::math::fisher_f(k, n - k), test.f)) : 0;
  test.critical_value = HotellingTest(summary.n, p, alpha).critical_value();
  for (Index j = 0; j < p; ++j) {
    const double half_width = std::sqrt(test.critical_value * summary.cov(j, j) / n);
    test.intervals(j, 0) = test.mean[j] - half_width;
    test.intervals(j, 1) = test.mean[j] + half_width;
  }
  return test;
}

}  // namespace mvnsim
