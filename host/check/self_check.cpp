#include "host/check/self_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>

#include "host/check/family_trials.hpp"
#include "host/check/reference_analysis.hpp"
#include "host/check/reference_matrices.hpp"
#include "mvnsim/random/normals.hpp"

namespace mvnsim {
namespace {

constexpr std::array<Index, 13> dimensions{1, 2, 3, 5, 8, 13, 16, 17, 32, 50, 128, 129, 300};

/// The reference of a matrix takes O(p³). This is past the last switch point.
constexpr Index max_matrix_check = 129;

/// The rows straddle 2^32.
constexpr std::uint64_t first_row = (std::uint64_t{1} << 32) - 100;

double exactly(bool holds) { return holds ? 0 : std::numeric_limits<double>::infinity(); }

template <class Real>
bool same_bits(MatrixView<const Real> a, MatrixView<const Real> b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(Real)) == 0;
}

/// With an identity covariance the draws are the stream's normals, which have the same bits everywhere.
template <class Real>
double normals_error(Device device, Index p, Index n, Position where) {
  Matrix<double> identity(p, p);
  for (Index i = 0; i < p * p; ++i) identity.data()[i] = i % (p + 1) == 0 ? 1 : 0;
  const Matrix<Real> draws = to_host(Normal<Real>(std::vector<double>(p), identity, device).sample(n, where));
  Matrix<Real> expected(n, p);
  for (Index i = 0; i < n; ++i) random::row_normals(&expected(i, 0), p, where.seed, where.first + i);
  return exactly(same_bits<Real>(draws, expected));
}

/// All coordinates are equal, so the density is that of the first, spread along a line of √p times its length.
template <class Real>
double singular_error(Device device, Index p, Index n, Position where) {
  Matrix<double> ones(p, p);
  std::fill_n(ones.data(), p * p, 1.0);
  const Normal<Real> normal(std::vector<double>(p), ones, device);
  Matrix<Real> points = to_host(normal.sample(n, where));
  points(0, 0) += 1;
  const Vector<Real> values = to_host(normal.logpdf(to_device(points, device)));

  double worst = exactly(normal.rank() == 1 && values[0] == -std::numeric_limits<Real>::infinity());
  for (Index i = 1; i < n; ++i) {
    const double x = points(i, 0);
    const double expected = -(x * x + std::log(2 * std::numbers::pi * static_cast<double>(p))) / 2;
    const double bound = 4 * static_cast<double>(p + 8) * std::numeric_limits<Real>::epsilon() * std::abs(expected);
    worst = std::max(worst, std::isnan(values[i]) ? exactly(false) : std::abs(values[i] - expected) / bound);
  }
  return worst;
}

template <class Real>
void check_wishart(const Normal<Real>& scale, const reference::Distribution& expected, Position where,
                   std::vector<CheckCase>& cases) {
  const Index p = scale.dim();
  const Index n = std::clamp<Index>(1000000 / (p * p * p), 1, 133);
  const auto check = [&](const std::string& name, const WishartFamily<Real>& wishart) {
    const reference::WishartCase truth{expected, wishart.df(), wishart.is_inverse()};
    const Matrix<Real> on_device = wishart.sample(n, where);
    const Matrix<Real> draws = to_host(on_device);
    cases.push_back({name, p, truth.draw_error<Real>(draws, where)});
    cases.push_back({name + "_logpdf", p, truth.logpdf_error<Real>(draws, to_host(wishart.logpdf(on_device)))});
  };
  const double df = 2 * static_cast<double>(p) + 4.5;
  check("wishart", Wishart<Real>(df, scale));
  check("inverse_wishart", InverseWishart<Real>(df, scale));
}

/// Each dimension takes three of the parents, and the sizes reach a second segment where that is affordable.
template <class Real>
void check_studies(const Normal<Real>& normal, const reference::Distribution& expected, Position where,
                   std::vector<CheckCase>& cases) {
  constexpr std::array laws{"uniform", "exponential", "t:5", "bernoulli:0.3", "lognormal", "pareto:4.5"};
  const Index p = normal.dim();
  for (const char* law : {"normal", laws[p % 3], laws[3 + p / 2 % 3]}) {
    const reference::SampleCase truth{expected, law, p <= 17 ? 1031 : 2 * p + 1};
    const Index count = std::clamp<Index>(1000000 / (truth.n * p * (p + 8)), 1, 29);
    const Parent<Real> parent(normal, law);
    const SampleStatistics<Real> found = sample_statistics(parent, truth.n, count, where);
    cases.push_back(
        {"statistics", p, truth.statistics_error<Real>(to_host(found.means), to_host(found.covariances), where)});
    const CltStudy study = clt_study(parent, {.sizes = {truth.n}, .replicates = count, .seed = where.seed});
    cases.push_back({"clt", p, truth.clt_error<Real>(study.sizes[0], count, where.seed)});
  }
}

template <class Real>
void check_algebra(const Normal<Real>& normal, const reference::Distribution& expected, MatrixView<const Real> draws,
                   std::vector<CheckCase>& cases) {
  const Index p = normal.dim();
  const PrincipalComponents axes = pca(normal);
  Matrix<Real> out(draws.rows(), p, normal.device());
  axes.scores<Real>(draws, out, normal.device());
  cases.push_back({"pca", p, reference::components_error(normal.covariance(), axes)});
  cases.push_back({"scores", p, reference::scores_error<Real>(axes, to_host(draws), to_host(out))});
  if (p == 1) return;

  Variables given(p / 2);
  std::iota(given.begin(), given.end(), 0);
  const MatrixView<const Real> values = draws.cols(0, p / 2);
  const MatrixView<Real> means = out.view().cols(p / 2, p);
  Conditional<Real>(normal, given).means(values, means);
  cases.push_back({"condition", p, reference::conditional_error<Real>(expected, to_host(values), to_host(means))});
}

/// These compute in float64 alone.
void check_diagnostics(MatrixView<const double> draws, std::uint64_t seed, std::vector<CheckCase>& cases) {
  const Index p = draws.cols();
  Matrix<double> rows = to_host(draws);
  cases.push_back({"normality", p, reference::normality_error(rows, normality(draws, {seed, 3}))});
  const MatrixView<double> some = rows.view().cols(0, std::min<Index>(p, 2));
  for (Index i = 0; i < rows.view().size(); ++i) rows.data()[i] = std::exp(rows.data()[i] / 4);
  cases.push_back({"boxcox", p, reference::box_cox_error(some, box_cox(to_device(some, draws.device())))});
}

template <class Real>
void check_operations(Device device, Index p, Position where, std::vector<CheckCase>& cases) {
  const Index n = p <= 32 ? 4500 : 401;
  const reference::Example example(p);
  const reference::Distribution expected(example.mean, example.covariance);
  const Normal<Real> normal(example.mean, example.covariance, device);
  const Matrix<Real> on_device = normal.sample(n, where);
  const Matrix<Real> draws = to_host(on_device);
  const Vector<Real> densities = to_host(normal.logpdf(on_device));

  cases.push_back({"normals", p, normals_error<Real>(device, p, n, where)});
  cases.push_back({"sample", p, expected.draw_error<Real>(draws, where)});
  cases.push_back({"logpdf", p, expected.logpdf_error<Real>(draws, densities)});
  cases.push_back(
      {"mahalanobis2", p, expected.mahalanobis2_error<Real>(draws, to_host(normal.mahalanobis2(on_device)))});
  cases.push_back({"moments", p, reference::moments_error<Real>(draws, moments(on_device))});

  bool same = true;
  sample_chunks(normal, n, where,
                [&](MatrixView<const Real> chunk, Position at) {
                  const auto first = static_cast<Index>(at.first - where.first);
                  const Vector<Real> again = to_host(normal.logpdf(to_device(chunk, device)));
                  same = same && same_bits(chunk, draws.rows(first, first + chunk.rows())) &&
                         same_bits(again.view().as_column(),
                                   densities.view().slice(first, first + chunk.rows()).as_column());
                },
                {.rows = n / 3 + 2});
  cases.push_back({"chunks", p, exactly(same)});
  if (p > 1) cases.push_back({"singular", p, singular_error<Real>(device, p, 101, where)});
  if (p > max_matrix_check) return;
  check_algebra<Real>(normal, expected, on_device.rows(0, 133), cases);
  if constexpr (std::is_same_v<Real, double>) check_diagnostics(on_device.rows(0, 2 * p + 61), where.seed, cases);
  for (const char* operation : reference::family_operations) {
    if (!std::is_same_v<Real, double> || (p > 17 && p != max_matrix_check)) break;
    const reference::Trial trial = reference::family_trial(operation, example, expected, device, 600 * p, where.seed);
    trial.run();
    cases.push_back({operation, p, trial.error()});
  }
  check_wishart(normal, expected, where, cases);
  check_studies(normal, expected, where, cases);
}

}  // namespace

template <class Real>
std::vector<CheckCase> self_check(Device device, std::uint64_t seed, const std::function<void(double)>& progress) {
  std::vector<CheckCase> cases;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    check_operations<Real>(device, dimensions[i], {seed, first_row}, cases);
    progress(static_cast<double>(i + 1) / dimensions.size());
  }
  return cases;
}

template std::vector<CheckCase> self_check<float>(Device, std::uint64_t, const std::function<void(double)>&);
template std::vector<CheckCase> self_check<double>(Device, std::uint64_t, const std::function<void(double)>&);

}  // namespace mvnsim
