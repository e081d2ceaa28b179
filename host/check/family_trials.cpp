#include "host/check/family_trials.hpp"

#include <bit>
#include <boost/math/distributions/fisher_f.hpp>
#include <memory>
#include <numbers>

#include "host/check/worst_error.hpp"

namespace mvnsim::reference {
namespace {

/// In standard errors. Those of 16 scramblings have Student's heavier tails, and get twice as many.
constexpr double chance = 7;

struct Setting {
  const Example& parameters;
  const Distribution& expected;
  Normal<double> normal;
  Index p;
  Index n;
  std::uint64_t seed;
  /// What a job writes.
  Matrix<double> rows{};
  Estimate estimate{};

  [[nodiscard]] Matrix<double> last_rows() const {
    return to_host(rows.rows(rows.rows() - std::min<Index>(n, 20), rows.rows()));
  }
  [[nodiscard]] double miss(double truth, double errors) const {
    WorstError worst;
    worst.add(estimate.value, truth, errors * estimate.se + 1e-14 * (1 + std::abs(truth)));
    return worst.value();
  }
};
using Shared = std::shared_ptr<Setting>;

Trial gradient(const Shared& s) {
  const auto points = std::make_shared<Matrix<double>>(s->normal.sample(s->n, {s->seed}));
  s->rows = Matrix<double>(s->n, s->p, s->normal.device());
  const auto error = [=] {
    const Matrix<double> found = s->last_rows();
    const Matrix<double> x = to_host(points->rows(s->n - found.rows(), s->n));
    WorstError worst;
    for (Index i = 0; i < found.view().size(); ++i) {
      const Index row = i / s->p;
      const Index j = i % s->p;
      long double sum = s->parameters.mean[j];
      for (Index k = 0; k < s->p; ++k) sum -= s->parameters.covariance(j, k) * static_cast<long double>(found(row, k));
      worst.add(sum, x(row, j),
                256 * static_cast<double>(s->p) * eps<double> *
                    (std::sqrt(s->parameters.covariance(j, j)) + std::abs(x(row, j))));
    }
    return worst.value();
  };
  return {[=] { s->normal.grad_logpdf(*points, s->rows); }, error, s->n * s->p};
}

/// A tenth of the squared distances are beyond that point of their F law.
Trial student(const Shared& s) {
  constexpr double df = 3;
  s->rows = Matrix<double>(s->n, s->p, s->normal.device());
  const auto error = [=] {
    const auto p = static_cast<double>(s->p);
    const double point = p * quantile(boost::math::fisher_f(p, df), 0.9);
    const Vector<double> distances = to_host(s->normal.mahalanobis2(s->rows));
    const auto beyond =
        std::count_if(distances.data(), distances.data() + s->n, [&](double d) { return !(d < point); });
    s->estimate = {static_cast<double>(beyond) / static_cast<double>(s->n), 0.3 / std::sqrt(static_cast<double>(s->n))};
    return s->miss(0.1, chance);
  };
  return {[=, t = StudentT<double>(df, s->normal)] { t.sample(s->rows, {s->seed}); }, error, s->n * s->p};
}

/// With the first variable two standard deviations up, the others follow by regression.
Trial truncated(const Shared& s) {
  constexpr double mean_beyond_two = 2.3732155328228406;
  const MatrixView<const double> cov = s->parameters.covariance;
  std::vector<double> lower(s->p, -std::numeric_limits<double>::infinity());
  lower[0] = s->parameters.mean[0] + 2 * std::sqrt(cov(0, 0));
  s->rows = Matrix<double>(s->n, s->p, s->normal.device());
  const auto error = [=] {
    const Moments found = moments(s->rows);
    WorstError worst;
    for (Index j = 0; j < s->p; ++j) {
      worst.add(found.mean[j], s->parameters.mean[j] + mean_beyond_two * cov(j, 0) / std::sqrt(cov(0, 0)),
                chance * std::sqrt(cov(j, j) / static_cast<double>(s->n)));
    }
    return worst.value();
  };
  return {[=, box = TruncatedNormal<double>(s->normal, lower, {})] { box.sample(s->rows, {s->seed}); }, error,
          s->n * s->p};
}

/// Draws and their densities. The loadings are small whole numbers, so the dense covariance is exact.
Trial low_rank(const Shared& s) {
  constexpr Index factors = 3;
  Matrix<double> loadings(s->p, factors);
  Matrix<double> dense(s->p, s->p);
  const std::vector<double> variances(s->p, 4);
  for (Index i = 0; i < s->p * factors; ++i) loadings.data()[i] = static_cast<double>(i * i % 5 - 2) / 2;
  for (Index i = 0; i < s->p * s->p; ++i) {
    double& entry = dense.data()[i] = i % (s->p + 1) == 0 ? variances[0] : 0;
    for (Index k = 0; k < factors; ++k) entry += loadings(i / s->p, k) * loadings(i % s->p, k);
  }
  const LowRankNormal<double> model(s->parameters.mean, loadings, variances, s->normal.device());
  const auto values = std::make_shared<Vector<double>>(s->n, s->normal.device());
  s->rows = Matrix<double>(s->n, s->p, s->normal.device());
  const auto run = [=] {
    model.sample(s->rows, {s->seed});
    model.logpdf(s->rows, *values);
  };
  const auto error = [=, truth = Distribution(s->parameters.mean, dense)] {
    const auto p = static_cast<double>(s->p);
    const Matrix<double> last = s->last_rows();
    s->estimate = {moments(values->view().as_column()).mean[0], std::sqrt(p / 2 / static_cast<double>(s->n))};
    return std::max(truth.logpdf_error<double>(last, to_host(values->view().slice(s->n - last.rows(), s->n))),
                    s->miss(-(p * std::log(2 * std::numbers::pi * std::numbers::e) + model.log_det()) / 2, chance));
  };
  return {run, error, s->n * s->p};
}

/// Factors the same covariance for each member, and draws once from each, which gives the rows of the stream.
Trial batch(const Shared& s) {
  s->n = std::max<Index>(s->n / s->p, 2);
  s->rows = Matrix<double>(s->n, s->p, s->normal.device());
  const auto run = [=] {
    const NormalBatch<double> members({s->parameters.mean.data(), s->n, s->p, {0, 1}},
                                      {s->parameters.covariance.data(), s->n, s->p * s->p, {0, 1}}, 0x1p-52,
                                      s->normal.device());
    members.sample(s->rows, {s->seed});
  };
  const auto error = [=] {
    const Matrix<double> last = s->last_rows();
    return s->expected.draw_error<double>(last, {s->seed, static_cast<std::uint64_t>(s->n - last.rows())});
  };
  return {run, error, s->n * s->p * s->p};
}

Index sobol_points(Index n) { return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(n, 4096))); }

Trial orthant(const Shared& s) {
  Matrix<double> cov(s->p, s->p);
  for (Index i = 0; i < s->p * s->p; ++i) cov.data()[i] = i % (s->p + 1) == 0 ? 2 : 1;
  const std::vector<double> origin(s->p);
  const auto run = [=, normal = Normal<double>(origin, cov, s->normal.device())] {
    const Probability found = probability(normal, origin, {}, {0, 0, sobol_points(s->n), s->seed});
    s->estimate = {found.value, found.se};
  };
  return {run, [=] { return s->miss(1 / static_cast<double>(s->p + 1), 2 * chance); },
          s->p > 2 ? sobol_points(s->n) * s->p : s->p};
}

RowFunction squared_distance(const Shared& s) {
  return {[=](MatrixView<const double> in, MatrixView<double> out, Stream stream) {
    s->normal.mahalanobis2(in, {out.data(), out.rows(), out.device()}, {stream});
  }};
}

Trial mean_distance(const Shared& s) {
  const auto run = [=] {
    const Average found = expect(s->normal, squared_distance(s), {sobol_points(s->n), 0, s->seed, Sampling::sobol});
    s->estimate = {found.value, found.se};
  };
  return {run, [=] { return s->miss(static_cast<double>(s->p), 2 * chance); }, sobol_points(s->n) * s->p};
}

Trial distance_at_risk(const Shared& s) {
  s->n = std::max<Index>(s->n, 2000);
  const double truth = 2 * boost::math::gamma_p_inv(static_cast<double>(s->p) / 2, 0.9);
  return {[=] { s->estimate = risk(s->normal, squared_distance(s), {0.9, s->n, s->seed}).value_at_risk; },
          [=] { return s->miss(truth, 2 * chance); }, s->n * s->p};
}

}  // namespace

Trial family_trial(std::string_view operation, const Example& parameters, const Distribution& expected, Device device,
                   Index values, std::uint64_t seed) {
  constexpr std::array makers{gradient, student, truncated, low_rank, batch, orthant, mean_distance, distance_at_risk};
  const Index p = parameters.mean.size();
  const auto setting = std::make_shared<Setting>(Setting{parameters,
                                                         expected,
                                                         {parameters.mean, parameters.covariance, device},
                                                         p,
                                                         std::max<Index>(values / p, 200),
                                                         seed});
  return makers.at(std::ranges::find(family_operations, operation) - family_operations.begin())(setting);
}

}  // namespace mvnsim::reference
