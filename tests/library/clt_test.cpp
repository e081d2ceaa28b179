#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <numbers>

#include "tests/support/back_ends.hpp"
#include "tests/support/laws.hpp"

namespace mvnsim::test {
namespace {

class Clt : public OnBackEnd {
 protected:
  template <class Real = double>
  [[nodiscard]] Parent<Real> standard(Index p, const char* law) const {
    return {{zeros(p), identity(p), device()}, law};
  }

  template <class Real>
  static CltSize at_size(const Parent<Real>& parent, Index n, Index replicates, std::uint64_t seed = 51) {
    return clt_study(parent, {.sizes = {n}, .replicates = replicates, .seed = seed, .cpu_check = true}).sizes[0];
  }
};
INSTANTIATE_TEST_SUITE_P(, Clt, testing::ValuesIn(back_end_names()),
                         [](const auto& back_end) { return back_end.param; });

testing::AssertionResult covers(const std::optional<Estimate>& estimate, double truth, double truth_se = 0) {
  if (estimate && std::abs(estimate->value - truth) <= z_limit * std::hypot(estimate->se, truth_se))
    return testing::AssertionSuccess();
  if (!estimate) return testing::AssertionFailure() << "there is no estimate";
  return testing::AssertionFailure() << estimate->value << " ± " << estimate->se << " misses " << truth;
}

std::vector<double> numbers_of(const CltSize& size) {
  return {size.mean_error.value, size.mean_error.se,         size.cov_error->value, size.coverage.value,
          size.ks_chi2,          size.hotelling_size->value, size.ks_marginal,      static_cast<double>(size.failed)};
}

TEST_P(Clt, PartsInAnyOrderGiveTheBitsOfTheWhole) {
  const Parent<double> parent = standard(3, "t:9");
  const CltOptions options{.sizes = {12}, .replicates = 301, .seed = 4};
  const CltDesign design = clt_designs(parent, options)[0];
  CltWorker worker(parent, options, 12);
  CltPart whole;
  for (const Range range : {Range{200, 301}, {0, 1}, {77, 200}, {1, 77}}) {
    EXPECT_THROW((void)clt_conclude(design, whole), InvalidArgument);
    worker.compute(range);
    whole.merge(worker.take());
  }
  worker.compute({5, 6});

  EXPECT_EQ(numbers_of(clt_conclude(design, whole)), numbers_of(clt_study(parent, options).sizes[0]));
  EXPECT_THROW(whole.merge(worker.take()), InvalidArgument);
  EXPECT_THROW(worker.compute({300, 302}), InvalidArgument);
}

TEST_P(Clt, CoverageUnderAnExponentialParentIsThatOfTheGammaLaw) {
  for_both_types([&]<class Real>(Real) {
    const CltSize five = at_size(standard<Real>(1, "exponential"), 5, is_slow() ? 60000 : 4000000);

    EXPECT_TRUE(covers(five.coverage, 0.9562033726));
    EXPECT_FALSE(covers(five.coverage, 0.95));
    EXPECT_TRUE(
        covers(at_size(standard<Real>(1, "exponential"), 50, is_slow() ? 10000 : 2000000).coverage, 0.9511968078));
  });
}

TEST_P(Clt, TheSizeOfTSquaredMatchesAnIndependentSimulation) {
  const CltSize found = at_size(Parent<double>(example<double>(6), "exponential"), 20, is_slow() ? 5000 : 1000000);

  EXPECT_TRUE(covers(found.hotelling_size, 0.1412, 0.0003));
  EXPECT_EQ(found.failed, 0);
}

TEST_P(Clt, ANormalParentHasTheNominalLevelAndTheExactPower) {
  const Parent<double> parent = example<double>(3);
  for (const Parent<double>& from : {parent, parent.by_brute_force()}) {
    const CltOptions options{
        {50}, is_slow() ? 4000 : 500000, 52, 0.05, {parent.shift_by(0.5), parent.shift_by(0), parent.shift_by(-1e5)}};

    const CltSize found = clt_study(from, options).sizes[0];

    EXPECT_TRUE(covers(found.coverage, 0.95));
    EXPECT_TRUE(covers(found.hotelling_size, 0.05));
    EXPECT_LT(std::max(found.ks_chi2, found.ks_marginal), found.ks_noise_floor * kolmogorov_limit / 1.36);
    EXPECT_NEAR(found.power[0].distance, 0.5, 1e-14);
    EXPECT_NEAR(found.power[0].exact, 0.8227775257, 1e-10);
    EXPECT_TRUE(covers(found.power[0].rejected, 0.8227775257));
    EXPECT_EQ(found.power[1].rejected.value, found.hotelling_size->value);
    EXPECT_EQ(found.power[2].exact, 1);
    EXPECT_EQ(found.power[2].rejected.value, 1);
  }
}

TEST_P(Clt, TheErrorsHaveTheirExactValues) {
  const Normal<double> normal({1e6, -2}, Matrix<double>{{4, 2}, {2, 10}}, device());
  // L = [[2, 0], [1, 3]], so tr Σ = 14, tr Σ² = 124, and the columns' fourth powers sum to 25 + 81.
  for (const auto& [law, excess] :
       {std::pair{"normal", 0.0}, {"uniform", -1.2}, {"exponential", 6.0}, {"bernoulli:0.2", 0.25}}) {
    SCOPED_TRACE(law);
    const CltSize found = at_size(Parent<double>(normal, law), 12, is_slow() ? 15000 : 1000000);

    EXPECT_TRUE(covers(found.mean_error, std::sqrt(14.0 / 12)));
    EXPECT_TRUE(covers(found.cov_error, std::sqrt((124.0 + 196) / 11 + excess * 106 / 12)));
  }
}

TEST_P(Clt, StandardErrorsMatchTheSpreadOverSeeds) {
  const Index seeds = GetParam() == "emulated" ? 25 : is_slow() ? 50 : 150;
  const Parent<double> parent(example<double>(2), "exponential");
  std::vector<Values> values(7);
  std::vector<Values> errors(7);
  for (Index seed = 0; seed < seeds; ++seed) {
    const CltStudy study = clt_study(
        parent, {{3, 6, 11}, is_slow() ? 6000 : 20000, static_cast<std::uint64_t>(seed), 0.05, {parent.shift_by(0.7)}});
    const CltSize& size = study.sizes[2];
    const std::optional<Estimate> all[]{size.mean_error,        size.cov_error,         size.coverage,
                                        size.hotelling_size,    size.power[0].rejected, study.rates.mean_error,
                                        study.rates.ks_marginal};
    for (int k = 0; k < 7; ++k) {
      if (all[k]) values[k].push_back(all[k]->value);
      if (all[k]) errors[k].push_back(all[k]->se);
    }
  }

  for (int k = 0; k < (is_slow() ? 6 : 7); ++k) {
    ASSERT_EQ(std::ssize(values[k]), seeds) << k;
    EXPECT_NEAR(std::log(sd_of(values[k]) / mean_of(errors[k])), 0, z_limit / std::sqrt(2 * seeds)) << k;
  }
}

TEST_P(Clt, TheExactStandardErrorOfTheMeanErrorIsTheReplicatesSpread) {
  const Index count = is_slow() ? 30000 : 300000;
  for (const char* law : {"normal", "uniform", "exponential", "t:12", "pareto:25", "bernoulli:0.1"}) {
    const Parent<double> parent({zeros(2), Matrix<double>{{40, 20}, {20, 100}}, device()}, law);
    const Matrix<double> means = to_host(sample_statistics(parent, 2, count, {58}).means);
    const Values squares =
        sample_of(count, [&](Index i) { return std::pow(means(i, 0), 2) + std::pow(means(i, 1), 2); });

    const double sd = at_size(parent, 2, 1).mean_error.se * 2 * std::sqrt(70);

    EXPECT_LT(z_score(sample_of(count, [&](Index i) { return std::pow(squares[i] - 70, 2); }), sd * sd), z_limit)
        << law;
  }
}

TEST_P(Clt, HeavyTailsGetNoMisleadingStandardError) {
  const auto study = [&](const char* law) { return clt_study(standard(2, law), {{10, 20, 40}, 2000, 53}); };
  const CltStudy lognormal = study("lognormal");
  const CltStudy student = study("t:3");

  EXPECT_TRUE(std::isnan(lognormal.sizes[2].cov_error->se));
  EXPECT_GT(lognormal.sizes[2].mean_error.se, 0);
  EXPECT_TRUE(std::isnan(study("t:8").sizes[2].cov_error->se));
  EXPECT_TRUE(std::isnan(study("bernoulli:1e-6").sizes[2].cov_error->se));
  EXPECT_TRUE(std::isnan(student.sizes[2].mean_error.se));
  EXPECT_GT(student.sizes[2].coverage.se, 0);
  EXPECT_FALSE(student.has_fourth_moments);
  EXPECT_FALSE(student.rates.cov_error);
}

TEST_P(Clt, KolmogorovDistancesAreThoseOfTheSortedStatistics) {
  const Parent<double> parent(example<double>(3), "lognormal");
  const CltSize found = at_size(parent, 8, 5000);
  const Matrix<double> means = sample_statistics(parent, 8, 5000, {51}).means;
  const Vector<double> distances = to_host(parent.moments().mahalanobis2(means));
  const Matrix<double> on_host = to_host(means);
  const double sd = std::sqrt(parent.moments().covariance()(0, 0) / 8);

  const double chi2 = kolmogorov(sample_of(5000, [&](Index i) { return 8 * distances[i]; }),
                                 [](double x) { return cdf(boost::math::chi_squared(3), x); }) /
                      std::sqrt(5000);
  const double marginal =
      kolmogorov(sample_of(5000, [&](Index i) { return (on_host(i, 0) - parent.moments().mean()[0]) / sd; }),
                 [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }) /
      std::sqrt(5000);

  EXPECT_THAT(chi2 - found.ks_chi2, testing::AllOf(testing::Ge(-1e-15), testing::Le(0.0008)));
  EXPECT_THAT(marginal - found.ks_marginal, testing::AllOf(testing::Ge(-1e-15), testing::Le(0.0004)));
  EXPECT_DOUBLE_EQ(found.ks_noise_floor, 1.36 / std::sqrt(5000));
  Index below_two = 0;
  for (Index i = 0; i < 5000; ++i) below_two += 8 * distances[i] < 4 ? 1 : 0;
  EXPECT_EQ(found.distances.low + 16 * found.distances.width, 2);
  EXPECT_EQ(std::accumulate(found.distances.counts.begin(), found.distances.counts.begin() + 16, Index{0}), below_two);
  EXPECT_EQ(std::accumulate(found.marginals.counts.begin(), found.marginals.counts.end(), Index{0}), 5000);
}

TEST_P(Clt, RatesAreFittedOnlyAboveTheNoiseFloor) {
  const Index replicates = is_slow() ? 8000 : 1000000;
  const CltStudy lattice = clt_study(standard(1, "bernoulli:0.5"), {{4, 16, 36}, replicates, 54});
  const CltStudy normal = clt_study(standard(2, "normal"), {{100, 1000, 10000, 100000}, 8000, 54});

  // Half of the atom at zero, to within a bin.
  EXPECT_NEAR(lattice.sizes[1].ks_marginal, pdf(boost::math::binomial(16, 0.5), 8) / 2,
              0.0004 + 1.7 * lattice.sizes[1].ks_noise_floor);
  EXPECT_NEAR(lattice.rates.ks_marginal->value, -0.475, 0.01 + z_limit * lattice.rates.ks_marginal->se);
  EXPECT_TRUE(covers(lattice.rates.mean_error, -0.5));
  EXPECT_TRUE(covers(normal.rates.cov_error, -0.5));
  EXPECT_FALSE(normal.rates.ks_chi2);
  EXPECT_FALSE(normal.rates.ks_marginal);
  EXPECT_FALSE(clt_study(standard(1, "bernoulli:0.5"), {{4, 16}, 1000, 54}).rates.mean_error);
}

TEST_P(Clt, SingularReplicatesAreCountedExactly) {
  // S is singular just when the sample's 0-1 rows, with a 1 after each, have less than full rank. Elimination modulo a
  // prime above all their minors finds that rank without rounding.
  const auto is_singular = [](const Matrix<double>& x) {
    constexpr std::int64_t prime = 2147483647;
    const Index p = x.cols();
    std::vector<std::vector<std::int64_t>> rows(x.rows(), std::vector<std::int64_t>(p + 1, 1));
    for (Index e = 0; e < x.view().size(); ++e) rows[e / p][e % p] = x.data()[e] > 0 ? 1 : 0;
    for (Index j = 0; j <= p; ++j) {
      const auto pivot = std::find_if(rows.begin() + j, rows.end(), [&](const auto& row) { return row[j] != 0; });
      if (pivot == rows.end()) return true;
      std::swap(rows[j], *pivot);
      for (Index i = j + 1; i < x.rows(); ++i) {
        for (Index k = p; k >= j; --k) rows[i][k] = (rows[i][k] * rows[j][j] - rows[j][k] * rows[i][j]) % prime;
      }
    }
    return false;
  };
  for (const auto& [p, n] : {std::pair<Index, Index>{1, 5}, {6, 8}, {18, 19}}) {
    const Parent<double> parent = standard(p, "bernoulli:0.3");
    const Index count = is_slow() ? 400 : 4000;
    Index expected = 0;
    for (Index i = 0; i < count; ++i) {
      replicate_data(parent.on(Device::cpu()), n, {51, static_cast<std::uint64_t>(i)},
                     [&](MatrixView<const double> x) { expected += is_singular(to_host(x)) ? 1 : 0; });
    }

    const CltSize found = at_size(parent, n, count);

    EXPECT_GT(expected, count / 20);
    EXPECT_EQ(found.failed, expected);
    const double rejections = found.hotelling_size->value * static_cast<double>(count - expected);
    EXPECT_NEAR(rejections, std::round(rejections), 1e-9);
  }
}

TEST_P(Clt, AContinuousParentDoesNotFailJustAboveTheRank) {
  for (const char* law : {"normal", "lognormal"}) {
    const CltStudy study = clt_study(standard(4, law), {{1, 4, 5}, is_slow() ? 3000 : 200000, 55});

    EXPECT_FALSE(study.sizes[0].cov_error);
    EXPECT_FALSE(study.sizes[1].hotelling_size);
    EXPECT_EQ(study.sizes[1].failed, is_slow() ? 3000 : 200000);
    EXPECT_EQ(study.sizes[2].failed, 0);
  }
}

TEST_P(Clt, ASingularCovarianceUsesItsRank) {
  const Matrix<double> repeated{{0, 0, 0, 0}, {0, 1, 1, 0.5}, {0, 1, 1, 0.5}, {0, 0.5, 0.5, 2}};
  const Parent<double> parent = Normal<double>({1, 2, 3, 4}, repeated, device());
  const Index replicates = is_slow() ? 8000 : 300000;
  for (const Parent<double>& from : {parent, parent.by_brute_force()}) {
    const CltSize found = clt_study(from, {{3}, replicates, 56, 0.1, {{0, 1, 1, 0}}, true}).sizes[0];

    EXPECT_TRUE(covers(found.coverage, 0.9));
    EXPECT_TRUE(covers(found.hotelling_size, 0.1));
    EXPECT_TRUE(covers(found.mean_error, std::sqrt(4.0 / 3)));
    EXPECT_NEAR(found.power[0].distance, std::sqrt(2 / 1.75), 1e-14);
    EXPECT_TRUE(covers(found.power[0].rejected, found.power[0].exact));
    EXPECT_LT(std::max(found.ks_chi2, found.ks_marginal), found.ks_noise_floor * kolmogorov_limit / 1.36);
  }
  EXPECT_THAT([&] { return clt_study(parent, {{3}, 1, 0, 0.1, {{0, 1, -1, 0}}}); },
              fails_with<InvalidArgument>("leaves the support"));
}

TEST_P(Clt, ANearlyCollinearTableFailsNoMoreThanItsCleanTwin) {
  const Matrix<double> clean = Normal<double>(zeros(3), identity(3)).sample(30, {57});
  const Matrix<double> collinear = matrix_of(
      30, 3, [&](Index i, Index j) { return j < 2 ? clean(i, j) : clean(i, 0) + clean(i, 1) + 1e-6 * clean(i, 2); });
  const Matrix<double> dependent =
      matrix_of(30, 4, [&](Index i, Index j) { return j < 3 ? clean(i, j) : clean(i, 0) - clean(i, 2); });

  const CltSize expected = at_size(Parent<double>::resampling(clean, device()), 5, 3000);

  EXPECT_GT(expected.failed, 0);
  EXPECT_EQ(at_size(Parent<double>::resampling(collinear, device()), 5, 3000).failed, expected.failed);
  EXPECT_EQ(at_size(Parent<double>::resampling(dependent, device()), 5, 3000).failed, expected.failed);
}

TEST_P(Clt, WildValuesInATableSpoilNoSample) {
  const Matrix<double> clean = Normal<double>(zeros(3), identity(3)).sample(30, {57});
  // In one cell of the middle column, and as an offset in half of its rows.
  for (const Index wild_rows : {1, 15}) {
    const double wild = wild_rows == 1 ? 1e30 : 1e9;
    const auto parent = Parent<double>::resampling(
        matrix_of(30, 3, [&](Index i, Index j) { return clean(i, j) + (j == 1 && i < wild_rows ? wild : 0); }),
        device());
    const Matrix<double> covariances = to_host(sample_statistics(parent, 6, 200, {51}).covariances);

    EXPECT_EQ(at_size(parent, 6, 3000).failed, at_size(Parent<double>::resampling(clean, device()), 6, 3000).failed);
    for (Index i = 0; i < 200; ++i) {
      replicate_data(parent, 6, {51, static_cast<std::uint64_t>(i)}, [&](MatrixView<const double> x) {
        const Matrix<double> expected = moments(x).cov;
        for (const Index j : {0, 1, 2}) EXPECT_NEAR(covariances(i, 4 * j) / expected(j, j), 1, 1e-12);
      });
    }
  }
}

TEST_P(Clt, AShiftMeansTheSameForEveryKindOfParent) {
  const Matrix<double> table = example<double>(3).on(Device::cpu()).sample(500, {59});
  const Matrix<double> wider =
      matrix_of(500, 4, [&](Index i, Index j) { return j < 3 ? table(i, j) : table(i, 0) - table(i, 1); });
  const auto resampled = Parent<double>::resampling(table, device());
  const auto observe = by_row([factor = resampled.moments()](VectorView<const double> z, VectorView<double> x) {
    for (Index i = 0; i < 3; ++i)
      x[i] =
          factor.mean()[i] + factor.factor()(i, 0) * z[0] + factor.factor()(i, 1) * z[1] + factor.factor()(i, 2) * z[2];
  });
  for (const Parent<double>& parent : {resampled, Parent<double>::resampling(wider, device()),
                                       Parent<double>(resampled.moments(), {.count = 3, .observe = observe})}) {
    const CltSize found = clt_study(parent, {{50}, 3000, 60, 0.05, {parent.shift_by(0.5)}}).sizes[0];

    EXPECT_TRUE(covers(found.power[0].rejected, 0.8227775257)) << parent.name();
    EXPECT_TRUE(covers(found.coverage, 0.95)) << parent.name();
  }
}

TEST_P(Clt, UnitsChangeOnlyTheErrors) {
  const CltSize expected = at_size(standard(2, "uniform"), 6, 500);
  for (const double variance : {0x1p-900, 0x1p900}) {
    const CltSize found =
        at_size(Parent<double>({zeros(2), Matrix<double>{{variance, 0}, {0, variance}}, device()}, "uniform"), 6, 500);

    EXPECT_DOUBLE_EQ(found.cov_error->se / variance, expected.cov_error->se);
    EXPECT_DOUBLE_EQ(found.mean_error.value / std::sqrt(variance), expected.mean_error.value);
    EXPECT_EQ(found.hotelling_size->value, expected.hotelling_size->value);
  }
}

TEST_P(Clt, ResultsDoNotDependOnThreadsVectorWidthOrTheOtherSizes) {
  const Parent<double> parent(example<double>(2), "exponential");
  for (const auto& [n, replicates] :
       {std::pair<Index, Index>{4, is_slow() ? 40000 : 300000}, {is_slow() ? 30000 : 3000000, 5}}) {
    set_num_threads(1);
    const CltSize expected = at_size(device().is_cpu() ? parent.on(Device::cpu()) : parent, n, replicates);
    set_num_threads(3);

    const CltSize found = clt_study(parent, {{3, n}, replicates, 51}).sizes[1];

    EXPECT_TRUE(same_bits(VectorView<const double>(numbers_of(found)), VectorView<const double>(numbers_of(expected))));
    EXPECT_EQ(found.marginals.counts, expected.marginals.counts);
  }
}

TEST_P(Clt, BadOptionsAreRefusedAndProgressCanStopIt) {
  const Parent<double> parent = standard(2, "uniform");
  const auto with = [&](const CltOptions& options) {
    return [&parent, options] { return clt_study(parent, options); };
  };

  EXPECT_THAT(with({{}, 10}), fails_with<InvalidArgument>("one or more sample sizes"));
  EXPECT_THAT(with({{5, 0}, 10}), fails_with<InvalidArgument>("observations, not 0"));
  EXPECT_THAT(with({{5, 5}, 10}), fails_with<InvalidArgument>("5 is listed twice"));
  EXPECT_THAT(with({{5}, 0}), fails_with<InvalidArgument>("replicates, not 0"));
  EXPECT_THAT(with({{5}, 10, 0, 5}), fails_with<InvalidArgument>("alpha must be"));
  EXPECT_THAT(with({{5}, 10, 0, 0.05, {{1}}}), fails_with<InvalidArgument>("a shift needs 2 finite numbers"));
  EXPECT_THAT(
      with({.sizes = {2}, .replicates = max_replicates, .progress = [](double) { throw std::range_error("stop"); }}),
      fails_with<std::range_error>("stop"));
}

}  // namespace
}  // namespace mvnsim::test
