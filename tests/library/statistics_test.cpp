#include <atomic>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <set>

#include "host/check/reference_matrices.hpp"
#include "kernels/common/exponential.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/laws.hpp"

namespace mvnsim::test {
namespace {

ON_EVERY_BACK_END(Parents);
ON_EVERY_BACK_END(Statistics);
ON_EVERY_BACK_END(UserCode);

constexpr const char* every_law[]{"normal", "uniform",       "exponential", "lognormal",
                                  "t:4.5",  "bernoulli:0.2", "pareto:5"};

template <class Real>
Matrix<double> data_of(const Parent<Real>& parent, Index n, Position which) {
  Matrix<double> all(n, parent.dim());
  Index done = 0;
  replicate_data(parent, n, which, [&](MatrixView<const double> rows) {
    copy(rows, all.rows(done, done + rows.rows()));
    done += rows.rows();
  });
  EXPECT_EQ(done, n);
  return all;
}

template <class Real>
SampleStatistics<Real> on_host(const SampleStatistics<Real>& found) {
  return {to_host(found.means), to_host(found.covariances)};
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// x = (u₀, u₀ + 2u₁) has the means (½, 3/2) and the covariance [[1, 1], [1, 5]]/12.
Parent<double> custom_parent(Device device) {
  const Normal<double> moments({0.5, 1.5}, Matrix<double>{{1.0 / 12, 1.0 / 12}, {1.0 / 12, 5.0 / 12}}, device);
  return {moments,
          {CustomParent::Variates::uniform, 2, by_row([](VectorView<const double> u, VectorView<double> x) {
             x[0] = u[0];
             x[1] = u[0] + 2 * u[1];
           }),
           INFINITY}};
}

TEST(Exponential, IsWithinItsStatedError) {
  for_both_types([]<class Real>(Real) {
    const double reach = sizeof(Real) == 8 ? 700 : 85;
    for (int i = -100000; i <= 100000; ++i) {
      const auto x = static_cast<Real>(reach * std::pow(i / 1e5, 5));
      Real whole[1] = {x};
      Real less_one[1] = {x};
      exponentiate<OneLane<Real>, false>(whole);
      exponentiate<OneLane<Real>, true>(less_one);

      const long double eps = std::numeric_limits<Real>::epsilon();
      ASSERT_LE(std::abs(whole[0] - std::exp(1.0L * x)), 2 * eps * std::exp(1.0L * x)) << x;
      ASSERT_LE(std::abs(less_one[0] - std::expm1(1.0L * x)), 2 * eps * std::abs(std::expm1(1.0L * x))) << x;
    }
  });
}

TEST_P(Parents, EachFollowsItsLaw) {
  const double e = std::numbers::e;
  const std::pair<const char*, std::function<double(double)>> laws[]{
      {"normal", normal_cdf},
      {"uniform", [](double x) { return x / std::sqrt(12) + 0.5; }},
      {"exponential", [](double x) { return 1 - std::exp(-x - 1); }},
      {"lognormal", [=](double x) { return normal_cdf(std::log(x * std::sqrt(e * e - e) + std::sqrt(e))); }},
      {"t:3", [](double x) { return cdf(boost::math::students_t(3), x * std::sqrt(3)); }},
      {"t:1e9", normal_cdf},
      {"pareto:3", [](double x) { return 1 - std::pow(x * std::sqrt(0.75) + 1.5, -3); }},
      {"pareto:1e12", [](double x) { return 1 - std::exp(-x - 1); }}};
  const Index n = is_slow() ? 40000 : 300000;
  for_both_types([&]<class Real>(Real) {
    for (const auto& [name, law] : laws) {
      SCOPED_TRACE(name);
      const Matrix<double> x =
          data_of(Parent<Real>({zeros(2), identity(2), device()}, name).by_brute_force(), n, {31, 9});

      EXPECT_LT(kolmogorov(sample_of(n, [&](Index i) { return x(i, 1); }), law), kolmogorov_limit);
      EXPECT_GT(kolmogorov(sample_of(n, [&](Index i) { return x(i, 1) + 0.07; }), law), kolmogorov_limit);
    }
  });
}

TEST_P(Parents, EachHasItsMomentsAndIndependentVariates) {
  struct Shape {
    const char* name;
    double skewness;
    double kurtosis;
  };
  // The higher moments of the lognormal cannot be estimated from a sample; its law is tested above.
  const Shape shapes[]{{"normal", 0, 3},
                       {"uniform", 0, 1.8},
                       {"exponential", 2, 9},
                       {"t:20", 0, 3.375},
                       {"bernoulli:0.2", 1.5, 3.25},
                       {"bernoulli:0.002", 22.293584, 498.002},
                       {"pareto:30", 2.218425, 10.97231},
                       {"lognormal", NAN, NAN}};
  const Index n = is_slow() ? 100000 : 1000000;
  for_both_types([&]<class Real>(Real) {
    for (const Shape& shape : shapes) {
      SCOPED_TRACE(shape.name);
      const Matrix<double> x =
          data_of(Parent<Real>({zeros(2), identity(2), device()}, shape.name).by_brute_force(), n, {32});
      const auto power = [&](int k) { return sample_of(n, [&](Index i) { return std::pow(x(i, 0), k); }); };

      EXPECT_LT(z_score(power(1), 0), z_limit);
      EXPECT_LT(z_score(power(2), 1), z_limit);
      EXPECT_LT(std::abs(mean_of(sample_of(n, [&](Index i) { return x(i, 0) * x(i, 1); }))) * std::sqrt(n), z_limit);
      if (std::isnan(shape.skewness) || shape.kurtosis > 100) continue;
      EXPECT_LT(z_score(power(3), shape.skewness), z_limit);
      EXPECT_LT(z_score(power(4), shape.kurtosis), z_limit);
      // The two of a pair share their bits' block.
      EXPECT_LT(z_score(sample_of(n / 2, [&](Index i) { return std::pow(x(2 * i, 0) * x(2 * i + 1, 0), 2); }), 1),
                z_limit);
    }
  });
}

TEST_P(Parents, HaveFrozenVariates) {
  Matrix<double> all(14 * 1500, 3);
  Index done = 0;
  for_both_types([&]<class Real>(Real) {
    for (const char* law : every_law) {
      const Parent<Real> parent({zeros(3), identity(3), device()}, law);
      copy<double>(data_of(parent.by_brute_force(), 1500, {2027, (std::uint64_t{1} << 32) + 1}),
                   all.rows(done, done + 1500));
      done += 1500;
    }
  });

  EXPECT_EQ(hash_of(all), 0x6b3a896326eefb0aU);
}

TEST_P(Parents, ASampleStartsEveryLargerAndWiderOne) {
  const Matrix<double> small = data_of(Parent<double>({zeros(2), identity(2), device()}, "t:5"), 1101, {33, 2});
  const Matrix<double> large = data_of(Parent<double>({zeros(70), identity(70), device()}, "t:5"), 3000, {33, 2});

  EXPECT_TRUE(same_bits(small, large.rows(0, 1101).cols(0, 2)));
}

TEST_P(Parents, ATableIsResampledEvenly) {
  const Matrix<double> table{{1, 10}, {2, 30}, {4, 20}, {5, 70}, {8, 20}};
  const auto parent = Parent<double>::resampling(table, device());
  const Matrix<double> rows = data_of(parent, 50000, {34});

  EXPECT_DOUBLE_EQ(parent.moments().mean()[1], 30);
  EXPECT_DOUBLE_EQ(parent.moments().covariance()(0, 0), 6);
  for (Index row = 0; row < 5; ++row) {
    const Values hits =
        sample_of(50000, [&](Index i) { return rows(i, 0) == table(row, 0) && rows(i, 1) == table(row, 1); });
    EXPECT_LT(z_score(hits, 0.2), z_limit);
  }
}

TEST_P(Parents, BadOnesAreRefused) {
  const auto named = [&](const char* law) { return [&, law] { return Parent<double>(example<double>(2), law); }; };
  const auto resampling = [&](const Matrix<double>& table) {
    return [&] { return Parent<double>::resampling(table, device()); };
  };

  EXPECT_EQ(named("T: 5.0")().name(), "t:5");
  EXPECT_THAT(named("t:2"), fails_with<InvalidArgument>("t:2 has no finite variance"));
  EXPECT_THAT(named("pareto:1.5"), fails_with<InvalidArgument>("no finite variance"));
  EXPECT_THAT(named("bernoulli:1"), fails_with<InvalidArgument>("needs a probability"));
  EXPECT_THAT(named("t"), fails_with<InvalidArgument>("as in t:5"));
  EXPECT_THAT(named("t:5x"), fails_with<InvalidArgument>("as in t:5"));
  EXPECT_THAT(named("cauchy"), fails_with<InvalidArgument>("'cauchy' is not one of"));
  EXPECT_THAT(resampling({{1, 2}, {3, NAN}}), fails_with<InvalidArgument>("row 2, column 2"));
  EXPECT_THAT(resampling({{1, 2}}), fails_with<InvalidArgument>("needs two rows"));
  EXPECT_THAT(resampling({{1, 2}, {1, 2}}), fails_with<InvalidArgument>("does not vary"));
}

TEST_P(Statistics, MatchTheReference) {
  // Each side of the card's strips (16, 32) and of the CPU's lanes (64, 80), with every law and one to three segments.
  constexpr Index dimensions[]{1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 32, 33, 64, 65, 81};
  int turn = 0;
  for (const Index p : dimensions) {
    const reference::Example parameters(p);
    const reference::Distribution moments(parameters.mean, parameters.covariance);
    for (const Index n : {Index{2}, Index{37}, p < 17 ? Index{2051} : Index{259}}) {
      for_both_types([&]<class Real>(Real) {
        const reference::SampleCase truth{moments, every_law[turn++ % 7], n};
        SCOPED_TRACE(truth.law + ", p = " + std::to_string(p) + ", n = " + std::to_string(n));
        const Position where{35, (std::uint64_t{1} << 32) - 2};
        const Index count = n * p < 400 ? 27 : 3;

        const auto found = on_host(sample_statistics(Parent<Real>(example<Real>(p), truth.law), n, count, where));

        EXPECT_LE(truth.statistics_error<Real>(found.means, found.covariances, where), 1);
      });
    }
  }
}

TEST_P(Statistics, AreThoseOfTheReplicatesOwnData) {
  const Normal<double> singular({1, 2, 3}, Matrix<double>{{1, 2, 0}, {2, 4, 0}, {0, 0, 9}}, device());
  const Normal<double> with_constant({1, 2, 3}, Matrix<double>{{0, 0, 0}, {0, 4, 1}, {0, 1, 9}}, device());
  const Parent<double> parents[]{example<double>(5),
                                 singular,
                                 {example<double>(5), "lognormal"},
                                 {singular, "exponential"},
                                 {with_constant, "uniform"},
                                 Parent<double>::resampling(example<double>(3).sample(40, {}), device()),
                                 Parent<double>::resampling(example<double>(7).sample(40, {}), device()),
                                 Parent<double>::resampling(example<double>(66).sample(400, {}), device()),
                                 custom_parent(device())};
  for (const Parent<double>& parent : parents) {
    const Index p = parent.dim();
    for (const Index n : {Index{3}, Index{50}, p > 7 ? Index{1100} : Index{70001}}) {
      SCOPED_TRACE(parent.name() + ", p = " + std::to_string(p) + ", n = " + std::to_string(n));
      const auto found = on_host(sample_statistics(parent, n, 2, {36, 4}));
      const Moments expected = moments(data_of(parent, n, {36, 5}));

      const auto sd = [&](Index i) { return std::sqrt(parent.moments().covariance()(i, i)); };
      for (Index i = 0; i < p; ++i) EXPECT_NEAR(found.means(1, i), expected.mean[i], 1e-12 * sd(i));
      for (Index e = 0; e < p * p; ++e)
        EXPECT_NEAR(found.covariances(1, e), expected.cov.data()[e], 1e-11 * sd(e / p) * sd(e % p));
    }
  }
}

TEST_P(Statistics, ASampleOfSeveralSpansIsSummedWhole) {
  // At p = 200 a span is 32 segments.
  const Parent<double> parent({zeros(200), identity(200), device()}, "uniform");
  if (is_slow()) GTEST_SKIP() << "it takes 10^9 multiply-adds";
  const auto found = on_host(sample_statistics(parent, 70000, 2, {37}));
  const Moments expected = moments(data_of(parent, 70000, {37, 1}));

  EXPECT_NEAR(found.means(1, 199), expected.mean[199], 1e-14);
  EXPECT_NEAR(found.covariances(1, 200 * 199 + 3), expected.cov(199, 3), 1e-14);
  EXPECT_NEAR(found.covariances(1, 0), expected.cov(0, 0), 1e-13);
}

TEST_P(Statistics, DoNotDependOnThreadsChunksOrVectorWidth) {
  struct Job {
    Index p, n, replicates;
  };
  for (const Job job : {Job{3, 10, 3000}, Job{4, 30000, 3}, Job{70, 1500, 3}}) {
    const Normal<double> normal = example<double>(job.p);
    for (const Parent<double>& parent : {Parent<double>(normal), Parent<double>(normal, "exponential"),
                                         Parent<double>::resampling(normal.sample(200, {}), device())}) {
      set_num_threads(1);
      const auto expected =
          sample_statistics(device().is_cpu() ? parent.on(Device::cpu()) : parent, job.n, job.replicates, {38});
      set_num_threads(3);
      const auto rest = sample_statistics(parent, job.n, job.replicates - 1, {38, 1});

      EXPECT_TRUE(same_bits(rest.means, expected.means.rows(1, job.replicates)));
      EXPECT_TRUE(same_bits(rest.covariances, expected.covariances.rows(1, job.replicates)));
    }
  }
}

TEST_P(Statistics, TheExactLawAgreesWithBruteForce) {
  const Index count = is_slow() ? 6000 : 100000;
  const Parent<double> parent = example<double>(3);
  const auto features = [&](const Parent<double>& from, Index n) {
    const auto found = on_host(sample_statistics(from, n, count, {39}));
    const Matrix<double>& s = found.covariances;
    return std::vector{sample_of(count, [&](Index i) { return found.means(i, 2); }),
                       sample_of(count, [&](Index i) { return s(i, 8); }),
                       sample_of(count, [&](Index i) { return s(i, 2); }),
                       sample_of(count, [&](Index i) { return s(i, 4) * s(i, 8) - s(i, 5) * s(i, 5); })};
  };
  for (const Index n : {3, 6}) {
    const auto exact = features(parent, n);
    const auto brute = features(parent.by_brute_force(), n);

    for (int k = 0; k < 4; ++k) EXPECT_LT(kolmogorov_between(exact[k], brute[k]), kolmogorov_limit) << k;
    EXPECT_GT(kolmogorov_between(features(parent, n + 2)[3], brute[3]), kolmogorov_limit);
  }
}

TEST_P(Statistics, TheMeanIsIndependentOfSOnlyForANormalParent) {
  const Index count = is_slow() ? 8000 : 200000;
  const Normal<double> normal(zeros(2), identity(2), device());
  // Independence leaves these products of centred terms a mean of zero.
  const auto dependence = [&](const Parent<double>& parent) {
    const auto found = on_host(sample_statistics(parent, 5, count, {40}));
    double largest = 0;
    for (const int power : {1, 2}) {
      const auto term = [&](Index i) {
        return (std::pow(found.means(i, 1), power) - (power - 1) / 5.0) * (found.covariances(i, 3) - 1);
      };
      largest = std::max(largest, z_score(sample_of(count, term), 0));
    }
    return largest;
  };

  EXPECT_LT(dependence(normal), z_limit);
  EXPECT_LT(dependence(Parent<double>(normal).by_brute_force()), z_limit);
  EXPECT_GT(dependence({normal, "exponential"}), z_limit);
  EXPECT_GT(dependence({normal, "uniform"}), z_limit);
}

TEST_P(Statistics, ANormalSampleOfATrillionIsQuick) {
  const auto found =
      on_host(sample_statistics(Normal<double>({0}, Matrix<double>{{4}}, device()), max_sample_size, 20000, {41}));

  EXPECT_LT(kolmogorov(sample_of(20000, [&](Index i) { return found.means(i, 0) * 1e6 / 2; }), normal_cdf),
            kolmogorov_limit);
  EXPECT_LT(
      kolmogorov(sample_of(20000, [&](Index i) { return (found.covariances(i, 0) / 4 - 1) * 1e6 / std::sqrt(2); }),
                 normal_cdf),
      kolmogorov_limit);
}

TEST_P(Statistics, TheDataGivenTheExactLawAreNormal) {
  const Parent<double> parent = Normal<double>({0, 0}, Matrix<double>{{1, 0.6}, {0.6, 1}}, device());
  const Index count = is_slow() ? 500 : 3000;
  Values contrasts;
  Values singles;
  for (Index i = 0; i < count; ++i) {
    const Matrix<double> x = data_of(parent, 3, {42, static_cast<std::uint64_t>(i)});
    singles.push_back(x(2, 1));
    contrasts.push_back((x(0, 0) + x(0, 1) - x(1, 1)) / std::sqrt(4.2));
  }

  EXPECT_LT(kolmogorov(singles, normal_cdf), kolmogorov_limit);
  EXPECT_LT(kolmogorov(contrasts, normal_cdf), kolmogorov_limit);
}

TEST_P(Statistics, AConstantSampleHasAVarianceOfExactlyZero) {
  const auto found =
      on_host(sample_statistics(Parent<double>({{7}, identity(1), device()}, "bernoulli:0.001"), 999, 100, {43}));

  std::set<double> variances(found.covariances.data(), found.covariances.data() + 100);
  EXPECT_EQ(*variances.begin(), 0);
  EXPECT_GT(*std::next(variances.begin()), 1);
}

TEST_P(Statistics, OneObservationHasAMeanAndNoCovariance) {
  for (const char* law : {"normal", "uniform"}) {
    const Parent<double> parent(example<double>(2), law);
    const auto found = on_host(sample_statistics(parent, 1, 1, {44}));

    EXPECT_NEAR(found.means(0, 1), data_of(parent, 1, {44})(0, 1), 1e-13);
    EXPECT_TRUE(std::isnan(found.covariances(0, 1)));
    EXPECT_EQ(sample_statistics(parent, 5, 0, {}).covariances.cols(), 4);
    EXPECT_THAT([&] { return sample_statistics(parent, 0, 1, {}); }, fails_with<InvalidArgument>("from 1 to 10^12"));
  }
}

TEST_P(UserCode, AStatisticHasItsExactExpectation) {
  // E|S| = |Σ|·(n - 2)/(n - 1) at p = 2.
  const Normal<double> normal({1, 2}, Matrix<double>{{2, 1}, {1, 3}}, device());
  const Statistic statistic =
      make_statistic(2, 2, [](VectorView<const double> mean, MatrixView<const double> s, VectorView<double> out) {
        out[0] = s(0, 0) * s(1, 1) - s(0, 1) * s(1, 0);
        out[1] = mean[1];
      });

  set_num_threads(1);
  const Expectation found = expect_statistic<double>(normal, 6, 50000, {45}, statistic);
  set_num_threads(3);

  EXPECT_EQ(found.failed, 0);
  EXPECT_NEAR(found.values[0].value, 4, z_limit * found.values[0].se);
  EXPECT_NEAR(found.values[1].value, 2, z_limit * found.values[1].se);
  EXPECT_NEAR(found.values[1].se, std::sqrt(0.5 / 50000), 1e-4);
  EXPECT_EQ(expect_statistic<double>(normal, 6, 50000, {45}, statistic).values[0].value, found.values[0].value);
}

TEST_P(UserCode, ReplicatesWithoutAFiniteStatisticAreCounted) {
  const Parent<double> parent({zeros(1), identity(1), device()}, "bernoulli:0.3");
  const auto all = on_host(sample_statistics(parent, 4, 5000, {46}));
  Values kept;
  for (Index i = 0; i < 5000; ++i) {
    if (all.covariances(i, 0) > 0) kept.push_back(std::log(all.covariances(i, 0)));
  }

  const Expectation found = expect_statistic(
      parent, 4, 5000, {46}, make_statistic(1, 1, [](auto, auto s, auto out) { out[0] = std::log(s(0, 0)); }));

  EXPECT_EQ(found.failed, 5000 - std::ssize(kept));
  EXPECT_NEAR(found.values[0].value, mean_of(kept), 1e-13);
  EXPECT_NEAR(found.values[0].se, sd_of(kept) / std::sqrt(kept.size()), 1e-13);
}

TEST_P(UserCode, AParentOfOnesOwnEqualsTheBuiltInOneThatItImitates) {
  const Parent<double> own = custom_parent(device());
  const CltOptions options{.sizes = {7, 1500}, .replicates = 300, .seed = 47};

  const CltStudy found = clt_study(own, options);
  const CltStudy expected = clt_study(Parent<double>(own.moments(), "uniform"), options);

  for (int i = 0; i < 2; ++i) {
    EXPECT_NEAR(found.sizes[i].mean_error.value, expected.sizes[i].mean_error.value, 1e-13);
    EXPECT_NEAR(found.sizes[i].cov_error->se, expected.sizes[i].cov_error->se, 1e-13);
    EXPECT_EQ(found.sizes[i].hotelling_size->value, expected.sizes[i].hotelling_size->value);
    EXPECT_EQ(found.sizes[i].distances.counts, expected.sizes[i].distances.counts);
  }
}

TEST_P(UserCode, ItsExceptionsAndNaNsReachTheCaller) {
  const auto parent_with = [&](TileFunction function) {
    return Parent<double>(example<double>(1), {.count = 1, .observe = std::move(function)});
  };
  const Parent<double> throwing = parent_with([](auto, auto, Stream) { throw std::range_error("mine"); });
  const Parent<double> broken = parent_with(by_row([](auto z, auto x) { x[0] = std::sqrt(z[0]); }));

  EXPECT_THAT([&] { return sample_statistics(throwing, 100, 5000, {}); }, fails_with<std::range_error>("mine"));
  EXPECT_THAT([&] { return clt_study(broken, {.sizes = {5}, .replicates = 50}); },
              fails_with<InvalidArgument>("not a number"));
  EXPECT_THAT([&] { return parent_with({}); }, fails_with<InvalidArgument>("needs a function"));
}

}  // namespace
}  // namespace mvnsim::test
