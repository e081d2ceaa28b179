// Marginals, affine maps, conditionals, principal axes and the repair of a covariance.
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/check/reference_analysis.hpp"
#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

ON_EVERY_BACK_END(Algebra);

Variables first_variables(Index count) {
  Variables variables(count);
  std::iota(variables.begin(), variables.end(), 0);
  return variables;
}

TEST_P(Algebra, ConditionalMeansFollowTheReferenceForEveryShape) {
  for_both_types([&]<class Real>(Real) {
    for (const Index p : {2, 3, 5, 9, 18, 33, 131, 270}) {
      const reference::Example parameters(p);
      const reference::Distribution expected(parameters.mean, parameters.covariance);
      const Normal<Real> normal = example<Real>(p);
      const Matrix<Real> draws = normal.sample(p > 40 ? 37 : 531, {.seed = 1});
      for (const Index given : {Index{1}, p / 2, std::max<Index>(p - 3, 1), p - 1}) {
        const MatrixView<const Real> values = draws.view().cols(0, given);
        Matrix<Real> means(draws.rows(), p - given, device());

        Conditional<Real>(normal, first_variables(given)).means(values, means);

        EXPECT_LE(reference::conditional_error<Real>(expected, to_host(values), to_host(means)), 1)
            << p << " " << given;
      }
    }
  });
}

TEST_P(Algebra, CoefficientsMayUnderflowInFloat32) {
  const auto cov = matrix_of(200, 200, [](Index i, Index j) { return std::pow(0.5, std::abs(i - j)); });
  const Matrix<float> values{{1.7F}};
  Matrix<float> means(1, 199);

  Conditional<float>(Normal<float>(zeros(200), cov, device()), {0}).means(values, means);

  EXPECT_FLOAT_EQ(means(0, 1), 1.7F / 4);
  EXPECT_EQ(means(0, 198), 0);
}

TEST_P(Algebra, ARowHasTheSameScoresAloneAndInAnyLayout) {
  for (const Index p : {2, 7, 33}) {
    const PrincipalComponents axes = pca(example<double>(p));
    const Matrix<double> rows = to_host(example<double>(p).sample(100, {.seed = 2}));
    const Matrix<double> columns = to_host(rows.view().transposed());
    Matrix<double> whole(100, p);
    Matrix<double> turned(p, 100);
    Matrix<double> one(1, p);

    axes.scores<double>(rows, whole, device());
    axes.scores<double>(columns.view().transposed(), turned.view().transposed(), device());
    axes.scores<double>(rows.rows(57, 58), one, device());

    EXPECT_LE(reference::scores_error<double>(axes, rows, whole), 1);
    EXPECT_LE(reference::scores_error<double>(axes, rows, turned.view().transposed()), 1);
    EXPECT_LE(reference::scores_error<double>(axes, rows.rows(57, 58), one), 1);
    EXPECT_TRUE(!device().is_cpu() ||
                (same_bits(whole, turned.view().transposed()) && same_bits(one, whole.rows(57, 58))));
  }
}

TEST_P(Algebra, ComponentsAreOrthonormalEigenvectors) {
  for (const Index p : edge_dimensions) {
    if (p > 132 && is_slow()) continue;
    const Normal<double> normal = example<double>(p);

    EXPECT_LE(reference::components_error(normal.covariance(), pca(normal)), 1) << p;
  }
}

TEST_P(Algebra, RepeatedAndZeroVariancesStillGiveAnOrthonormalBasis) {
  for (const Index p : {3, 40, 150}) {
    for (const double correlation : {0.0, 0.5, 1.0}) {
      const auto cov = matrix_of(p, p, [&](Index i, Index j) { return i == j ? 1 : correlation; });

      EXPECT_LE(reference::components_error(cov, pca(Normal<double>(zeros(p), cov, device()))), 1) << p;
    }
  }
}

TEST_P(Algebra, TinyVariancesBesideHugeOnesKeepTheirDigits) {
  for (const Index p : {4, 12, 60}) {
    const auto sd = [&](Index j) {
      return std::pow(10.0, 8.0 * static_cast<double>(j * 7 % p) / static_cast<double>(p));
    };
    const auto cov = matrix_of(p, p, [&](Index i, Index j) { return sd(i) * sd(j) * std::pow(0.6, std::abs(i - j)); });
    const Normal<double> normal(zeros(p), cov, device());

    const PrincipalComponents found = pca(normal);

    double log_det = 0;
    for (Index j = 0; j < p; ++j) log_det += std::log(found.variances[j]);
    EXPECT_NEAR(log_det, normal.log_det(), 1e-9) << p;
    EXPECT_LE(reference::components_error(cov, found), 1) << p;
  }
}

TEST_P(Algebra, TheEllipsoidHasItsPublishedAxes) {
  const Ellipsoid found = ellipsoid(Normal<double>(zeros(2), Matrix<double>{{2, 1}, {1, 2}}, device()), 0.95);

  EXPECT_NEAR(found.half_axes[0], 4.23962187, 1e-8);
  EXPECT_NEAR(found.half_axes[1], 2.44774683, 1e-8);
  EXPECT_NEAR(found.directions(0, 1), std::sqrt(0.5), 1e-15);
  EXPECT_NEAR(std::exp(found.log_volume), std::numbers::pi * 4.23962187 * 2.44774683, 1e-6);
}

TEST_P(Algebra, CollinearGivenValuesMustAgree) {
  const Normal<double> normal(zeros(3), Matrix<double>{{1, 2, 0.5}, {2, 4, 1}, {0.5, 1, 1}}, device());
  const Conditional<double> conditional(normal, {0, 1}, {"a", "b", "c"});

  const Normal<double> rest = conditional.at(std::vector<double>{1, 2});

  EXPECT_NEAR(rest.mean()[0], 0.5, 1e-15);
  EXPECT_NEAR(rest.covariance()(0, 0), 0.75, 1e-15);
  EXPECT_THAT([&] { return conditional.at(std::vector<double>{1, 3}); },
              fails_with<InvalidArgument>("a = 1 and b = 3 cannot occur together"));
}

TEST_P(Algebra, ADeterminedVariableHasNoVarianceLeft) {
  const Normal<double> three = example<double>(3);
  const Normal<double> four = affine(three, Matrix<double>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.1, 0.7, -0.3}});

  const Normal<double> sum = Conditional<double>(four, {0, 1, 2}).at(std::vector<double>{1, 2, 3});

  EXPECT_EQ(four.rank(), 3);
  EXPECT_EQ(sum.rank(), 0);
  EXPECT_NEAR(sum.mean()[0], 0.6, 1e-13);
}

TEST_P(Algebra, MutualInformationIsADifferenceOfEntropiesAndADivergence) {
  const Normal<double> normal = example<double>(7);
  const auto apart =
      matrix_of(7, 7, [&](Index i, Index j) { return (i < 3) == (j < 3) ? normal.covariance()(i, j) : 0; });
  const Normal<double> product(normal.mean(), apart, device());

  const Independence found = independence(normal, {0, 1, 2});

  EXPECT_NEAR(found.mutual_information,
              entropy(marginal(normal, {0, 1, 2})) + entropy(marginal(normal, {6, 5, 4, 3})) - entropy(normal), 1e-13);
  EXPECT_NEAR(found.mutual_information, kl_divergence(normal, product), 1e-13);
  EXPECT_EQ(found.independent, false);
  EXPECT_EQ(independence(product, {0, 1, 2}).independent, true);
}

TEST_P(Algebra, TheNearestCorrelationMatrixIsHighams) {
  const Repair found = nearest_covariance(Matrix<double>{{4, 2, 0}, {2, 1, 3}, {0, 3, 9}}, {.device = device()});

  EXPECT_NEAR(found.distance, 0.52779046, 1e-8);
  EXPECT_NEAR(found.cov(0, 1), 2 * 0.76068985, 2e-8);
  EXPECT_NEAR(found.cov(2, 0), 6 * 0.15729811, 6e-8);
  EXPECT_EQ(found.cov(2, 2), 9);
  EXPECT_EQ(Normal<double>(zeros(3), found.cov).rank(), 2);
}

TEST_P(Algebra, BadChoicesOfVariablesAreNamed) {
  const Normal<double> normal = example<double>(3);

  EXPECT_THAT([&] { return marginal(normal, {3}); }, fails_with<InvalidArgument>("no variable 3"));
  EXPECT_THAT([&] { return marginal(normal, {1, 1}); }, fails_with<InvalidArgument>("chosen twice"));
  EXPECT_THAT([&] { return Conditional<double>(normal, {0, 1, 2}); }, fails_with<InvalidArgument>("none is left"));
  EXPECT_THAT([&] { return affine(normal, identity(2)); }, fails_with<InvalidArgument>("the matrix"));
}

}  // namespace
}  // namespace mvnsim::test
