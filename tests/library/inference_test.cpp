// Fitting and diagnostics.
#include <cmath>
#include <limits>

#include "host/check/reference_analysis.hpp"
#include "kernels/backend.hpp"
#include "kernels/common/lane_maps.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/laws.hpp"

namespace mvnsim::test {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

class Inference : public OnBackEnd {
 protected:
  [[nodiscard]] Data here(MatrixView<const double> rows) const {
    Data data(rows);
    data.device = device();
    return data;
  }

  [[nodiscard]] static Matrix<double> draws(Index n, Index p, std::uint64_t seed = 1) {
    const reference::Example parameters(p);
    return Normal<double>(parameters.mean, parameters.covariance).sample(n, {.seed = seed});
  }
};
INSTANTIATE_TEST_SUITE_P(, Inference, testing::ValuesIn(back_end_names()), [](const auto& each) { return each.param; });

Matrix<double> column(const Values& values) {
  return matrix_of(std::ssize(values), 1, [&](Index i, Index) { return values[i]; });
}

TEST_P(Inference, ASourceIsFittedAsItsRowsAreWhereTheyLie) {
  const Matrix<double> rows = draws(is_slow() ? 5000 : 300001, 5);
  Index next = 0;
  const auto read = [&](MatrixView<double> space) {
    const Index count = std::min(space.rows(), rows.rows() - next);
    copy(rows.rows(next, next + count), space.rows(0, count));
    next += count;
    return count;
  };

  const Fit streamed = fit({{5, read}, device()});
  const Fit whole = fit(to_device(rows, device()));

  EXPECT_EQ(streamed.n, rows.rows());
  EXPECT_TRUE(same_bits(streamed.cov, whole.cov));
  const Vector<double> densities = Normal<double>(whole.mean, whole.cov).logpdf(rows);
  EXPECT_NEAR(whole.loglik / static_cast<double>(whole.n), mean_of({densities.data(), densities.data() + whole.n}),
              1e-11);
}

// With gaps in the second column alone, the likelihood factors into that of the first and a regression (Anderson).
TEST_P(Inference, EmFindsTheClosedFormOfMonotoneGaps) {
  Matrix<double> rows = draws(900, 2);
  const Fit first = fit(rows.view().cols(0, 1));
  const Fit both = fit(rows.rows(0, 300));
  for (Index i = 300; i < 900; ++i) rows(i, 1) = missing;

  const Fit found = fit(here(rows));

  const double slope = both.cov(0, 1) / both.cov(0, 0);
  EXPECT_EQ(found.missing_cells, 600);
  EXPECT_NEAR(found.mean[1], both.mean[1] + slope * (first.mean[0] - both.mean[0]), 1e-10);
  EXPECT_NEAR(found.cov(0, 1), slope * first.cov(0, 0), 1e-10);
  EXPECT_NEAR(found.cov(1, 1), both.cov(1, 1) + slope * slope * (first.cov(0, 0) - both.cov(0, 0)), 1e-10);
  EXPECT_NEAR(found.loglik, first.loglik + both.loglik - fit(rows.rows(0, 300).cols(0, 1)).loglik, 1e-8);
}

TEST_P(Inference, AFarMeanCostsTheSpreadNoDigits) {
  const auto rows = matrix_of(1001, 1, [](Index i, Index) {
    return i == 0 ? 10000000.2 : i % 2 == 1 ? 10000000.1 : 10000000.3;
  });
  const Matrix<float> narrow{{10001, 10000}, {10000, 10001}};

  const PrincipalComponents axes = pca(to_device(narrow, device()));

  EXPECT_NEAR(std::sqrt(fit(here(rows)).sample_cov(0, 0)), 0.1, 1e-9);
  EXPECT_NEAR(axes.components(0, 0), std::sqrt(0.5), 1e-15);
  EXPECT_NEAR(axes.components(0, 1), -std::sqrt(0.5), 1e-15);
}

TEST_P(Inference, JointStatisticsFollowTheirDefinitions) {
  for (const Index p : {1, 2, 3, 9, 33}) {
    for (const Index n : {p + 12, 2 * p + 62, Index{257}, Index{384}}) {
      const Matrix<double> rows = draws(n, p);

      EXPECT_LE(reference::normality_error(rows, normality(here(rows), {.replicates = 2})), 1) << n << " by " << p;
    }
  }
}

TEST_P(Inference, SimulatedPointsAreThoseOfTheCpu) {
  const Matrix<double> rows = draws(20, 3);
  const NormalityOptions options{.seed = 5, .replicates = 199};

  const Normality found = normality(here(rows), options);
  const Normality expected = normality(rows, options);

  for (const auto test : {&Normality::mardia_skewness, &Normality::mardia_kurtosis, &Normality::henze_zirkler}) {
    EXPECT_NEAR((found.*test).point_95, (expected.*test).point_95, 1e-9);
    EXPECT_EQ((found.*test).p_value, (expected.*test).p_value);
  }
}

TEST_P(Inference, TheQqCorrelationIsThePublishedOne) {
  const auto rows = column({-1.00, -0.10, 0.16, 0.41, 0.62, 0.80, 1.26, 1.54, 1.71, 2.30});

  EXPECT_NEAR(qq_correlation(here(rows))[0], 0.9943587409, 1e-10);
}

TEST_P(Inference, OutliersComeAtTheirExactRateInSmallSamples) {
  const Index samples = is_slow() ? 300 : 3000;
  const Matrix<double> rows = draws(8 * samples, 3);
  const auto first_row_is_out = [&](Index k) {
    const Outliers found = outliers(here(rows.rows(8 * k, 8 * k + 8)), 0.2);
    return found.squared_distances[0] > found.cutoff ? 1.0 : 0.0;
  };

  const Values flags = sample_of(samples, first_row_is_out);

  EXPECT_LT(z_score(flags, 0.2), z_limit);
  EXPECT_GT(z_score(flags, 0.05), z_limit);
}

TEST_P(Inference, BoxCoxMaximisesItsLikelihood) {
  for (const Index n : {5, 63, 1000}) {
    const Matrix<double> normals = draws(n, 3);
    const auto rows = matrix_of(n, 3, [&](Index i, Index j) { return std::pow(30 + normals(i, j), 3 * j - 2); });

    EXPECT_LE(reference::box_cox_error(rows, box_cox(here(rows))), 1) << n;
  }
}

TEST_P(Inference, BoxCoxSurvivesTinyAndHugePowers) {
  const Matrix<double> years = column({2003, 1950, 1997, 2000, 2009});
  Matrix<double> powers(5, 1);

  const BoxCox huge = box_cox(here(years));
  huge.transformation.apply(years, powers);
  const double correlation = qq_correlation(powers)[0];
  huge.transformation.invert(powers, powers);

  EXPECT_NEAR(box_cox(here(column({198, 233, 333, 392}))).transformation.lambdas[0], -0.0019162, 1e-7);
  EXPECT_NEAR(huge.transformation.lambdas[0], 103.979, 1e-3);
  EXPECT_GT(correlation, qq_correlation(years)[0]);
  for (Index i = 0; i < 5; ++i) EXPECT_NEAR(powers(i, 0), years(i, 0), 1e-11);
}

TEST_P(Inference, LogarithmsAreWithinOneLastPlace) {
  constexpr Index n = 2003;
  const Matrix<double> x =
      matrix_of(n, 1, [](Index i, Index) { return std::pow(2.02, static_cast<double>(i - 1050)); });
  const Matrix<double> in = to_device(x, device());
  Matrix<double> out(n, 1, device());

  device().backend().map_lanes(Logarithms{in.data(), out.data(), n}, 0, n, {});

  const Matrix<double> found = to_host(out);
  for (Index i = 0; i < n; ++i) {
    const long double exact = std::log(static_cast<long double>(x(i, 0)));
    ASSERT_LE(std::abs(found(i, 0) - exact), 0x1p-52 * std::abs(exact)) << x(i, 0);
  }
}

TEST_P(Inference, FaultsOfTheDataAreNamed) {
  Matrix<double> rows = draws(9, 2);
  Data data = here(rows);
  data.labels = {"height", "weight"};
  const auto fill_weights = [&](auto weight) {
    for (Index i = 0; i < 9; ++i) rows(i, 1) = weight(rows(i, 0));
  };

  EXPECT_THAT([&] { return fit(here(rows.rows(0, 2))); }, fails_with<InvalidArgument>("needs 3 or more for 2 columns"));
  fill_weights([](double) { return 0.1; });
  EXPECT_THAT([&] { return fit(data); }, fails_with<InvalidArgument>("weight is constant at 0.1"));
  fill_weights([](double height) { return 3 * height; });
  EXPECT_THAT([&] { return outliers(data); }, fails_with<InvalidArgument>("weight is a linear combination"));
  rows(4, 1) = std::numeric_limits<double>::infinity();
  EXPECT_THAT([&] { return pca(data); }, fails_with<InvalidArgument>("weight has inf in data row 5"));
  fill_weights([](double) { return missing; });
  EXPECT_THAT([&] { return fit(data); }, fails_with<InvalidArgument>("weight has no values"));
}

TEST(Methods, DoNotDependOnTheThreads) {
  const reference::Example wide(300);
  const reference::Example parameters(6);
  Matrix<double> rows = Normal<double>(parameters.mean, parameters.covariance).sample(20000, {.seed = 4});
  for (Index i = 0; i < rows.view().size(); ++i) rows.data()[i] = i * i % 23 == 2 ? missing : 50 + rows.data()[i];
  const auto results = [&](int threads) {
    const int before = num_threads();
    set_num_threads(threads);
    const Normality tests = normality(rows.rows(0, 300), {.seed = 1, .replicates = 99});
    const Values values{fit(rows).cov(1, 4), box_cox(rows, true).intervals(2, 1), tests.henze_zirkler.point_95,
                        tests.qq_correlation[0].point_05,
                        pca(Normal<double>(wide.mean, wide.covariance)).components(7, 7)};
    set_num_threads(before);
    return values;
  };

  EXPECT_EQ(results(1), results(3));
}

}  // namespace
}  // namespace mvnsim::test
