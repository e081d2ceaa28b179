// Probabilities, truncated draws, estimates and the relatives of the normal.
#include <boost/math/special_functions/erf.hpp>
#include <limits>

#include "host/check/family_trials.hpp"
#include "kernels/common/normal_tails.hpp"
#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

ON_EVERY_BACK_END(Family);

TEST(NormalTails, HaveTheirStatedAccuracy) {
  using Tails = NormalTails<OneLane<double>>;
  for (int step = 0; step < 10000; ++step) {
    const double x = step / 100.0;
    const long double tail = boost::math::erfc(x / std::sqrt(2.0L)) / 2;
    const auto surprise = static_cast<double>(-2 * std::log(tail));
    const auto scaled = static_cast<double>(tail * std::exp(0.5L * x * x));

    ASSERT_NEAR(Tails::scaled_tail(x), scaled, 0x1p-52 * (4 + x * x / 1000) * scaled) << x;
    ASSERT_NEAR(Tails::tail_quantile(surprise), x, 20 * 0x1p-52 * std::sqrt(surprise)) << x;
  }
}

TEST_P(Family, EveryOperationHasItsKnownAnswer) {
  for (const Index p : {1, 2, 3, 9, 25, 90}) {
    const reference::Example parameters(p);
    const reference::Distribution expected(parameters.mean, parameters.covariance);
    for (const char* operation : reference::family_operations) {
      const reference::Trial trial = reference::family_trial(operation, parameters, expected, device(), 1500 * p, 1);

      trial.run();

      EXPECT_LE(trial.error(), 1) << operation << " at " << p;
    }
  }
}

TEST_P(Family, ProbabilitiesAreThePublishedOnes) {
  const Normal<double> genz(zeros(3), Matrix<double>{{1, 0.6, 1.0 / 3}, {0.6, 1, 11.0 / 15}, {1.0 / 3, 11.0 / 15, 1}},
                            device());
  const Normal<double> scales({1.23, 3}, Matrix<double>{{1e-10, 0}, {0, 4}}, device());

  const Probability found = probability(genz, {}, {1, 4, 2}, {.tolerance = 1e-6});

  EXPECT_NEAR(found.value, 0.8279848975, 2e-6);
  EXPECT_NEAR(probability(scales, {}, {2, 1}).value, 0.1586552539, 1e-10);
  EXPECT_NEAR(probability({zeros(2), identity(2), device()}, {40, 40}, {}).log_value, -1609.216884, 1e-6);
  EXPECT_NEAR(probability({zeros(4), identity(4), device()}, {40, 40, 40, 40}, {}).log_value, -2 * 1609.216884, 1e-6);
}

TEST_P(Family, AFarTruncationHasItsPublishedMean) {
  for_both_types([&]<class Real>(Real) {
    const TruncatedNormal<Real> far(Normal<Real>(zeros(1), identity(1), device()), {5.25}, {1e6});

    const Moments found = moments(far.sample(100000, {.seed = 1}));

    EXPECT_NEAR(found.mean[0], 5.428655, 4.5 * std::sqrt(found.cov(0, 0) / 1e5));
  });
}

TEST_P(Family, AnyChunkingAndLayoutGivesTheRowsOfTheCpu) {
  const Normal<double> normal = example<double>(5);
  const std::vector<double> lower{normal.mean()[0] + 1, -infinity, normal.mean()[2], normal.mean()[3], -infinity};
  const auto loadings = matrix_of(5, 2, [](Index i, Index j) { return 0.3 * static_cast<double>(i - j); });
  const auto check = [&](auto make) {
    const auto distribution = make(normal);
    const Matrix<double> whole = to_host(distribution.sample(3000, {.seed = 3}));
    Matrix<double> turned(5, 377, device());
    distribution.sample(turned.view().transposed(), {.seed = 3, .first = 2623});
    EXPECT_TRUE(same_bits(turned.view().transposed(), whole.rows(2623, 3000)));
    const Matrix<double> on_cpu = make(normal.on(Device::cpu())).sample(3000, {.seed = 3});
    for (Index i = 0; i < whole.view().size(); ++i) ASSERT_NEAR(whole.data()[i], on_cpu.data()[i], 1e-12);
  };

  check([](const Normal<double>& base) { return StudentT<double>(3, base); });
  check([&](const Normal<double>& base) { return TruncatedNormal<double>(base, lower, {}); });
  check([&](const Normal<double>& base) {
    return LowRankNormal<double>(base.mean(), loadings, {1, 2, 0, 3, 4}, base.device());
  });
}

TEST_P(Family, FewDrawsOfABatchAreThoseOfMany) {
  for (const Index p : {1, 4, 7, 8, 9}) {
    const reference::Example base(p);
    const auto means = matrix_of(50, p, [](Index b, Index j) { return static_cast<double>(b - j); });
    const auto covariances =
        matrix_of(50, p * p, [&](Index b, Index e) { return base.covariance.data()[e] * static_cast<double>(1 + b); });
    const NormalBatch<double> batch(means, covariances, 0x1p-52, device());
    Matrix<double> many(50 * Index{9}, p, device());
    Matrix<double> few(50 * Index{2}, p, device());

    batch.sample(many, {.seed = 1});
    batch.sample(few, {.seed = 1, .first = 6});

    for (Index b = 0; b < 50; ++b)
      EXPECT_TRUE(same_bits(few.rows(2 * b, 2 * b + 2), many.rows(9 * b + 6, 9 * b + 8))) << p;
  }
}

TEST_P(Family, AProbabilityHasTheSameBitsOnEveryBackEnd) {
  const auto factor = matrix_of(6, 6, [](Index i, Index j) { return j > i ? 0 : 1 / static_cast<double>(1 + i - j); });
  const auto find = [&](Device on) {
    return probability(Normal<double>::from_cholesky(zeros(6), factor, on), {0, -1, -infinity, 1, 0, 0},
                       {2, 3, 1, infinity, 9, 4}, {0, 0, 8192, 7});
  };

  EXPECT_EQ(find(device()).value, find(open_back_end("scalar")).value);
}

TEST_P(Family, AFunctorIsAveragedAndRanked) {
  const Normal<double> normal({1, 0}, Matrix<double>{{4, 1}, {1, 1}}, device());
  const RowFunction product{by_row([](VectorView<const double> x, VectorView<double> out) { out[0] = x[0] * x[1]; })};
  const RowFunction first{by_row([](VectorView<const double> x, VectorView<double> out) { out[0] = x[0]; })};

  for (const Sampling sampling : {Sampling::plain, Sampling::antithetic, Sampling::sobol}) {
    const Average found = expect(normal, product, {.n = 20000, .sampling = sampling});
    EXPECT_NEAR(found.value, 1, 5 * found.se);
    EXPECT_LT(found.se, 0.03);
  }
  const Estimate shortfall = risk(normal, first, {0.975, 50000}).expected_shortfall;
  EXPECT_NEAR(shortfall.value, 1 + 2 * 2.337802792, 4.5 * shortfall.se);
}

TEST(Estimates, DoNotDependOnTheThreads) {
  const reference::Example parameters(4);
  const Normal<double> normal(parameters.mean, parameters.covariance);
  const RowFunction f{by_row([](VectorView<const double> x, VectorView<double> out) { out[0] = x[0] * x[3]; })};
  const auto results = [&](int threads) {
    const int before = num_threads();
    set_num_threads(threads);
    const std::vector values{
        expect(normal, f, {.n = 900001}).value, expect(normal, f, {.sampling = Sampling::sobol}).value,
        risk(normal, f).expected_shortfall.value, probability(normal, parameters.mean, {}, {0, 0, 1 << 17}).value};
    set_num_threads(before);
    return values;
  };

  EXPECT_EQ(results(1), results(3));
}

}  // namespace
}  // namespace mvnsim::test
