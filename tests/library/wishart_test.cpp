#include <Eigen/Dense>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <cmath>
#include <cstdlib>

#include "host/check/reference_matrices.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/laws.hpp"

namespace mvnsim::test {
namespace {

ON_EVERY_BACK_END(WishartDraws);
ON_EVERY_BACK_END(WishartDensity);

const Matrix<double>& scale3() {
  static const Matrix<double> scale{{2, 0.3, -0.8}, {0.3, 1, 0.1}, {-0.8, 0.1, 4}};
  return scale;
}

/// Each side of the switch points: shared memory on a card (19, 27), lanes on the CPU (80), and cuBLAS's panels (128).
constexpr Index matrix_dimensions[]{1, 2, 3, 4, 7, 12, 19, 20, 28, 80, 81, 131};

auto chi_squared(double df) {
  return [law = boost::math::chi_squared(df)](double x) { return x > 0 ? cdf(law, x) : 0; };
}

template <class Real>
Eigen::MatrixXd matrix_in(const Matrix<Real>& rows, Index row) {
  const auto p = static_cast<Index>(std::sqrt(rows.cols()));
  return Eigen::Map<const Eigen::Matrix<Real, -1, -1>>(&rows(row, 0), p, p).template cast<double>().transpose();
}

TEST_P(WishartDraws, MatchTheReferenceAndAnyChunking) {
  for (const Index p : matrix_dimensions) {
    SCOPED_TRACE(p);
    const reference::Example parameters(p);
    const reference::Distribution scale(parameters.mean, parameters.covariance);
    const Index n = p < 80 ? 70 : 7;
    const Position where{5, (std::uint64_t{1} << 32) - 5};
    for_both_types([&]<class Real>(Real) {
      const auto check = [&](const WishartFamily<Real>& wishart) {
        const reference::WishartCase truth{scale, wishart.df(), wishart.is_inverse()};
        const Matrix<Real> draws = wishart.sample(n, where);

        EXPECT_LE(truth.draw_error<Real>(to_host(draws.rows(0, p < 80 ? n : 2)), where), 1);
        EXPECT_TRUE(same_bits(wishart.sample(n - 3, {where.seed, where.first + 3}), draws.rows(3, n)));
        EXPECT_TRUE(same_bits(wishart.sample(1, {where.seed, where.first + 6}), draws.rows(6, 7)));
      };
      check(Wishart<Real>(static_cast<double>(p) - 0.25, parameters.covariance, device()));
      check(InverseWishart<Real>(2 * static_cast<double>(p) + 3, parameters.covariance, device()));
    });
  }
}

TEST_P(WishartDraws, DoNotDependOnThreadsOrVectorWidth) {
  if (!device().is_cpu()) GTEST_SKIP() << "a card has neither";
  for (const auto& [p, n] : {std::pair<Index, Index>{5, 5000}, {40, 100}, {250, 2}}) {
    for_both_types([&, p = p, n = n]<class Real>(Real) {
      const InverseWishart<Real> wishart(2.5 * static_cast<double>(p), example<Real>(p));
      set_num_threads(1);
      const Matrix<Real> expected = wishart.on(Device::cpu()).sample(n, {1});
      const Vector<Real> densities = wishart.on(Device::cpu()).logpdf(expected);
      set_num_threads(3);

      EXPECT_TRUE(same_bits(wishart.sample(n, {1}), expected));
      EXPECT_TRUE(same_bits(wishart.logpdf(expected), densities));
      EXPECT_TRUE(same_bits(wishart.logpdf(expected.rows(1, 2)), densities.view().slice(1, 2)));
    });
  }
}

TEST_P(WishartDraws, HaveFrozenFactors) {
  const Position where{2027, (std::uint64_t{1} << 32) - 1000};

  EXPECT_EQ(hash_of(to_host(Wishart<double>(5.5, identity(6), device()).sample_factors(2000, where))),
            0xd5da0def5ea682e2U);
  EXPECT_EQ(hash_of(to_host(Wishart<float>(5.5, identity(6), device()).sample_factors(2000, where))),
            0x5c02844f5728fa0cU);
  EXPECT_EQ(hash_of(to_host(InverseWishart<double>(7, identity(6), device()).sample_factors(2000, where))),
            0x56d3f6f710468956U);
}

TEST_P(WishartDraws, HaveTheirMeansAndVariances) {
  const Index n = is_slow() ? 20000 : 400000;
  for_both_types([&]<class Real>(Real) {
    const auto check = [&](const WishartFamily<Real>& wishart) {
      const Matrix<Real> draws = to_host(wishart.sample(n, {11}));
      const Matrix<double> mean = wishart.mean();
      const Matrix<double> variance = wishart.variance();
      for (Index e = 0; e < 9; ++e) {
        EXPECT_LT(z_score(sample_of(n, [&](Index i) { return draws(i, e); }), mean.data()[e]), z_limit);
        const Values squares = sample_of(n, [&](Index i) { return std::pow(draws(i, e) - mean.data()[e], 2); });
        EXPECT_LT(z_score(squares, variance.data()[e]), z_limit);
        EXPECT_GT(z_score(squares, 1.35 * variance.data()[e]), z_limit);
      }
    };
    check(Wishart<Real>(2.3, scale3(), device()));
    check(Wishart<Real>(2, scale3(), device()));
    check(InverseWishart<Real>(20.5, scale3(), device()));
  });
}

TEST_P(WishartDraws, MomentsAreTheTextbookOnes) {
  const Wishart<double> wishart(5, scale3(), device());
  const InverseWishart<double> inverse(8, scale3(), device());

  EXPECT_DOUBLE_EQ(wishart.mean()(0, 2), -4);
  EXPECT_DOUBLE_EQ(wishart.variance()(0, 2), 5 * (0.64 + 8));
  EXPECT_DOUBLE_EQ(wishart.mode()(2, 2), 4);
  EXPECT_DOUBLE_EQ(inverse.mean()(2, 2), 1);
  EXPECT_DOUBLE_EQ(inverse.variance()(2, 2), 1);
  EXPECT_DOUBLE_EQ(inverse.mode()(2, 2), 1.0 / 3);
  EXPECT_THAT([&] { return InverseWishart<double>(4, scale3()).mean(); },
              fails_with<InvalidArgument>("has a mean only if df is above 4"));
  EXPECT_THAT([&] { return InverseWishart<double>(6, scale3()).variance(); }, fails_with<InvalidArgument>("above 6"));
}

TEST_P(WishartDraws, AQuadraticFormIsChiSquared) {
  const Index n = is_slow() ? 20000 : 200000;
  const Eigen::Vector3d a(1, -2, 0.5);
  const Eigen::Map<const Eigen::Matrix3d> scale(scale3().data());
  for_both_types([&]<class Real>(Real) {
    for (const double df : {1.0, 2.2, 7.5, 1e4, 1e8}) {
      SCOPED_TRACE(df);
      const Matrix<Real> draws = to_host(Wishart<Real>(df, scale3(), device()).sample(n, {12}));
      const Values ratios = sample_of(n, [&](Index i) { return a.dot(matrix_in(draws, i) * a) / a.dot(scale * a); });
      // Boost's series is slow for a huge df, where the cube root is normal to seven digits.
      const auto law = [&](double k) -> std::function<double(double)> {
        if (k < 1000) return chi_squared(k);
        return [k](double x) { return std::erfc((1 - 2 / (9 * k) - std::cbrt(x / k)) * std::sqrt(9 * k) / 2) / 2; };
      };

      EXPECT_LT(kolmogorov(ratios, law(df)), kolmogorov_limit);
      EXPECT_GT(kolmogorov(ratios, law(df + 0.15 * std::sqrt(df))), kolmogorov_limit);
    }
  });
}

TEST_P(WishartDraws, TheInverseOfAnInverseDrawIsWishart) {
  const Index n = 20000;
  const Eigen::Vector3d a(1, -2, 0.5);
  const Eigen::Matrix3d precision = Eigen::Map<const Eigen::Matrix3d>(scale3().data()).inverse();
  const Matrix<double> factors = to_host(InverseWishart<double>(2.8, scale3(), device()).sample_factors(n, {13}));

  const Values ratios = sample_of(n, [&](Index i) {
    return matrix_in(factors, i).triangularView<Eigen::Lower>().solve(a).squaredNorm() / a.dot(precision * a);
  });

  EXPECT_LT(kolmogorov(ratios, chi_squared(2.8)), kolmogorov_limit);
  EXPECT_GT(kolmogorov(ratios, chi_squared(3)), kolmogorov_limit);
}

TEST_P(WishartDraws, TheDeterminantIsAProductOfChiSquares) {
  const Index n = is_slow() ? 20000 : 200000;
  const Matrix<double> pair{{2, 0.3}, {0.3, 1}};
  const Matrix<double> small = to_host(Wishart<double>(3.5, pair, device()).sample(n, {14}));
  const Matrix<double> large = to_host(Wishart<double>(6.5, example<double>(5)).sample(n, {14}));

  // At p = 2 the product of χ²_df and χ²_(df-1) is the square of half a χ²_(2df-2).
  const Values roots = sample_of(n, [&](Index i) { return 2 * std::sqrt(matrix_in(small, i).determinant() / 1.91); });
  const Values logs = sample_of(n, [&](Index i) { return std::log(matrix_in(large, i).determinant()); });
  double mean = example<double>(5).log_det();
  double variance = 0;
  for (const double df : {6.5, 5.5, 4.5, 3.5, 2.5}) {
    mean += std::log(2) + boost::math::digamma(df / 2);
    variance += boost::math::trigamma(df / 2);
  }

  EXPECT_LT(kolmogorov(roots, chi_squared(5)), kolmogorov_limit);
  EXPECT_GT(kolmogorov(roots, chi_squared(5.2)), kolmogorov_limit);
  EXPECT_LT(z_score(logs, mean), z_limit);
  EXPECT_LT(z_score(sample_of(n, [&](Index i) { return std::pow(logs[i] - mean, 2); }), variance), z_limit);
}

TEST_P(WishartDraws, ATinyDfIsNeverRedrawn) {
  const Index n = 20000;
  const Wishart<double> wishart(0.01, Matrix<double>{{1}}, device());
  const Matrix<double> draws = to_host(wishart.sample(n, {15}));
  const Matrix<double> factors = to_host(wishart.sample_factors(n, {15}));

  // Far below 1 the law's cdf is (x/2)^(df/2)/Γ(1 + df/2).
  const auto by_factor = [](double root) {
    return root > 1e-20 ? chi_squared(0.01)(root * root)
                        : std::pow(root, 0.01) / std::pow(2, 0.005) / std::tgamma(1.005);
  };
  EXPECT_LT(kolmogorov(sample_of(n, [&](Index i) { return factors(i, 0); }), by_factor), kolmogorov_limit);
  EXPECT_LT(z_score(sample_of(n, [&](Index i) { return draws(i, 0) == 0; }), by_factor(0x1p-537 / std::sqrt(2))),
            z_limit);
}

TEST_P(WishartDraws, ADfJustAboveTheLeastGivesNoNaN) {
  for_both_types([&]<class Real>(Real) {
    const Matrix<Real> factors = to_host(Wishart<Real>(1.1, identity(2), device()).sample_factors(20000, {16}));
    const Matrix<Real> inverses = to_host(InverseWishart<Real>(1.01, identity(2), device()).sample(20000, {16}));

    EXPECT_LT(
        kolmogorov(sample_of(20000, [&](Index i) { return std::pow(double{factors(i, 3)}, 2); }), chi_squared(0.1)),
        kolmogorov_limit);
    EXPECT_TRUE(std::none_of(inverses.data(), inverses.data() + 80000, [](Real x) { return std::isnan(x); }));
  });
}

TEST_P(WishartDraws, AWholeDfBelowTheDimensionIsTheRank) {
  for (const Index p : {4, 30, 90}) {
    const Wishart<double> wishart(2, example<double>(p));
    const Matrix<double> draws = to_host(wishart.sample(9, {17}));

    EXPECT_EQ(wishart.rank(), 2);
    for (Index i = 0; i < 9; ++i)
      EXPECT_EQ(Eigen::FullPivLU<Eigen::MatrixXd>(matrix_in(draws, i)).setThreshold(1e-12).rank(), 2);
    EXPECT_THAT([&] { return wishart.logpdf(wishart.sample(1, {})); },
                fails_with<InvalidArgument>("has a density only if df is above"));
  }
}

TEST_P(WishartDraws, ASingularScaleKeepsItsNullSpace) {
  const Wishart<double> wishart(4.5, Matrix<double>{{1, 2, 0}, {2, 4, 0}, {0, 0, 0}}, device());
  const Matrix<double> draws = to_host(wishart.sample(20000, {18}));

  EXPECT_EQ(wishart.rank(), 1);
  EXPECT_NEAR(draws(7, 4), 4 * draws(7, 0), 1e-13 * draws(7, 4));
  EXPECT_EQ(draws(7, 8), 0);
  EXPECT_LT(kolmogorov(sample_of(20000, [&](Index i) { return draws(i, 0); }), chi_squared(4.5)), kolmogorov_limit);
}

TEST_P(WishartDraws, FactorsAreLowerAndGiveTheDraws) {
  for (const Index p : {1, 5, 30, 90}) {
    const InverseWishart<double> wishart(static_cast<double>(p) + 2, example<double>(p));
    const Eigen::MatrixXd factor = matrix_in(to_host(wishart.sample_factors(9, {19})), 8);
    const Eigen::MatrixXd draw = matrix_in(to_host(wishart.sample(9, {19})), 8);

    EXPECT_TRUE(factor.isLowerTriangular(0));
    EXPECT_GT(factor.diagonal().minCoeff(), 0);
    EXPECT_TRUE(draw.isApprox(factor * factor.transpose(), 1e-14));
    EXPECT_EQ(draw, draw.transpose());
  }
}

TEST_P(WishartDraws, GoIntoAnyLayoutAndComeInChunks) {
  for (const Index p : {3, 25}) {
    const Wishart<float> wishart(30, example<float>(p));
    const Matrix<float> expected = wishart.sample(50, {20, 4});
    Matrix<float> columns(p * p, 50, device());
    Matrix<float> spaced(50, 2 * p * p, device());
    const MatrixView<float> every_other(spaced.data(), 50, p * p, {2 * p * p, 2}, device());
    Index rows = 0;

    wishart.sample(columns.view().transposed(), {20, 4});
    wishart.sample(every_other, {20, 4});
    sample_chunks(wishart, 50, {20, 4},
                  [&](MatrixView<const float> chunk, Position) {
                    EXPECT_TRUE(same_bits(chunk, expected.rows(rows, rows + chunk.rows())));
                    rows += chunk.rows();
                  },
                  {.rows = 16});

    EXPECT_TRUE(same_bits(columns.view().transposed(), expected));
    EXPECT_TRUE(same_bits(every_other, expected));
    EXPECT_EQ(rows, 50);
    EXPECT_EQ(wishart.sample(0, {}).cols(), p * p);
  }
}

TEST_P(WishartDraws, BadParametersAreRefused) {
  const auto wishart = [&](double df, const Matrix<double>& scale) {
    return [&, df] { return Wishart<float>(df, scale, device()); };
  };
  Matrix<float> narrow(2, 3, device());

  EXPECT_THAT(wishart(1.5, scale3()),
              fails_with<InvalidArgument>("not a whole number only if df is above 2, and it is 1.5"));
  EXPECT_THAT(wishart(0, scale3()), fails_with<InvalidArgument>("df must be above 0"));
  EXPECT_THAT(wishart(NAN, scale3()), fails_with<InvalidArgument>("df must be above 0"));
  EXPECT_THAT(wishart(3, {{1, 2}, {2, 1}}), fails_with<InvalidArgument>("the eigenvalue -1"));
  EXPECT_THAT(wishart(3, {{1e40}}), fails_with<InvalidArgument>("range of float32"));
  EXPECT_THAT([&] { return InverseWishart<double>(2, scale3()); },
              fails_with<InvalidArgument>("exists only if df is above 2"));
  EXPECT_THAT([&] { return InverseWishart<double>(5, Matrix<double>{{1, 1}, {1, 1}}); },
              fails_with<InvalidArgument>("rank 1 of 2"));
  EXPECT_THAT([&] { wishart(3, scale3())().sample(narrow.view(), {}); }, fails_with<InvalidArgument>("needs 9"));
}

TEST_P(WishartDensity, HasThePublishedValues) {
  const Matrix<double> scale{{2, 0.3}, {0.3, 1}};
  const Matrix<double> x = to_device(Matrix<double>{{4, 1, 1, 3}}, device());

  EXPECT_NEAR(to_host(Wishart<double>(3.5, scale, device()).logpdf(x))[0], -5.8093969571382535, 1e-14);
  EXPECT_NEAR(to_host(InverseWishart<double>(3.5, scale, device()).logpdf(x))[0], -9.903708807707199, 1e-14);
}

TEST_P(WishartDensity, MatchesTheReference) {
  for (const Index p : matrix_dimensions) {
    SCOPED_TRACE(p);
    const reference::Example parameters(p);
    const reference::Distribution scale(parameters.mean, parameters.covariance);
    for_both_types([&]<class Real>(Real) {
      const double df = 2 * static_cast<double>(p) + 0.5;
      const Wishart<Real> wishart(df, parameters.covariance, device());
      const Matrix<Real> matrices = wishart.sample(p < 80 ? 37 : 2, {21});
      const Matrix<Real> on_host = to_host(matrices);
      const InverseWishart<Real> inverse(df, wishart.scale());

      EXPECT_LE(
          (reference::WishartCase{scale, df, false}.logpdf_error<Real>(on_host, to_host(wishart.logpdf(matrices)))), 1);
      EXPECT_LE(
          (reference::WishartCase{scale, df, true}.logpdf_error<Real>(on_host, to_host(inverse.logpdf(matrices)))), 1);
    });
  }
}

TEST_P(WishartDensity, ABadMatrixAffectsOnlyItsOwnValue) {
  for (const Index p : {2, 30, 90}) {
    SCOPED_TRACE(p);
    Matrix<double> matrices = matrix_of(9, p * p, [&](Index, Index e) { return e % (p + 1) == 0 ? 1 : 0; });
    const Index last = p * p - 1;
    matrices(1, last - p) = NAN;
    matrices(2, last) = -1;
    matrices(3, last) = 0;
    matrices(4, last) = INFINITY;
    matrices(5, last - p) = 0.5;
    matrices(6, last - p) = matrices(6, last - 1) = 2;
    matrices(7, last - p) = 1e-6;
    const auto check = [&](const WishartFamily<double>& wishart) {
      const Vector<double> values = to_host(wishart.logpdf(to_device(matrices, device())));

      EXPECT_TRUE(std::isfinite(values[0]));
      EXPECT_TRUE(std::isnan(values[1]));
      for (Index i = 2; i < 7; ++i) EXPECT_EQ(values[i], -INFINITY) << i;
      EXPECT_EQ(values[7], values[0]);
      EXPECT_EQ(values[8], values[0]);
    };
    check(Wishart<double>(100, example<double>(p)));
    check(InverseWishart<double>(100, example<double>(p)));
  }
}

}  // namespace
}  // namespace mvnsim::test
