#include <cmath>

#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

ON_EVERY_BACK_END(MeanAndCovariance);

testing::AssertionResult same_moments(const Moments& a, const Moments& b) {
  if (a.n != b.n) return testing::AssertionFailure() << a.n << " and " << b.n << " rows";
  const testing::AssertionResult means = same_bits(a.mean, b.mean);
  return means ? same_bits(a.cov, b.cov) : means;
}

template <class Real>
Matrix<Real> some_rows(Index n, Index p) {
  const reference::Example parameters(p);
  return Normal<Real>(parameters.mean, parameters.covariance).sample(n, {.seed = 1});
}

TEST_P(MeanAndCovariance, MatchTheReferenceAroundEveryEdge) {
  for_both_types([&]<class Real>(Real) {
    for (const Index p : {1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 47, 49, 65, 100}) {
      for (const Index n : {2, 7, 63, 65, 511, 513, 1023, 1025, 4095, 4096, 4097, 21000, 70001}) {
        if (n * p * p > 6000000) continue;
        const Matrix<Real> rows = some_rows<Real>(n, p);

        EXPECT_LE(reference::moments_error<Real>(rows, moments(to_device(rows, device()))), 1) << n << " by " << p;
      }
    }
  });
}

TEST_P(MeanAndCovariance, OfFloat32DataRoundWithoutABias) {
  const Matrix<float> rows = some_rows<float>(1024, is_slow() ? 100 : 400);

  EXPECT_LE(reference::moments_error<float>(rows, moments(to_device(rows, device()))), 0.3);
}

TEST_P(MeanAndCovariance, HaveTheSameBitsForAnyPiecesAndThreads) {
  for_both_types([&]<class Real>(Real) {
    for (const auto& [n, p] : {std::pair{100001, 3}, {30000, 12}, {13000, 40}}) {
      const Matrix<Real> rows = to_device(some_rows<Real>(n, p), device());
      set_num_threads(1);
      const Moments whole = moments(rows);
      for (const int threads : {2, 3, 5}) {
        set_num_threads(threads);
        MomentAccumulator<Real> accumulator(p, device());
        for (Index first = 0, piece = 0; first < n; first += piece, piece = piece * threads + 97) {
          accumulator.add(rows.rows(first, std::min<Index>(first + piece, n)));
          EXPECT_EQ(accumulator.result().n, std::min<Index>(first + piece, n));
        }

        EXPECT_TRUE(same_moments(accumulator.result(), whole)) << "p = " << p << ", " << threads << " threads";
        EXPECT_TRUE(same_moments(moments(rows), whole)) << "p = " << p << ", " << threads << " threads";
      }
    }
  });
}

// On the emulated device these records do not all fit its scratch at once.
TEST_P(MeanAndCovariance, OfManyColumnsHaveTheSameBitsForAnyPieces) {
  constexpr Index n = 3 * 4096 + 5;
  const Matrix<float> rows = to_device(some_rows<float>(n, 300), device());
  MomentAccumulator<float> accumulator(300, device());
  accumulator.add(rows.rows(0, 4096));
  accumulator.add(rows.rows(4096, n));

  EXPECT_TRUE(same_moments(accumulator.result(), moments(rows)));
}

TEST_P(MeanAndCovariance, HaveTheSameBitsFromSharesInAnyOrder) {
  constexpr Index n = 50001;
  const Matrix<double> rows = to_device(some_rows<double>(n, 5), device());
  for (const Index shares : {2, 3, 40}) {
    MomentAccumulator<double> all(5, device());
    for (Index which = shares - 1; which >= 0; --which) {
      MomentAccumulator<double> one(5, device());
      const Range share = one.take_share(n, which, shares);
      one.add(rows.rows(share.begin, share.end));
      all.merge(one.partial());
    }

    EXPECT_TRUE(same_moments(all.result(), moments(rows))) << shares << " shares";
  }
}

TEST_P(MeanAndCovariance, ColumnSumsAreExactForWholeNumbersAndTheSameForAnyPieces) {
  constexpr Index n = 1003;
  const Matrix<double> whole = to_device(matrix_of(n, 2, [](Index i, Index j) { return i * (j + 1); }), device());
  const Matrix<double> rows = to_device(some_rows<double>(n, 3), device());
  MergeTree<Sums> pieces = column_sums<double>(rows.rows(377, n), 377);
  pieces.merge(column_sums<double>(rows.rows(0, 377), 0));

  constexpr double sum = (n - 1.0) * n / 2;
  constexpr double squares = (n - 1.0) * n * (2 * n - 1) / 6;
  EXPECT_EQ(column_sums<double>(whole, 0, true).total().values, (std::vector{sum, 2 * sum, squares, 4 * squares}));
  EXPECT_EQ(std::move(pieces).total().values, column_sums<double>(to_host(rows), 0).total().values);
}

TEST_P(MeanAndCovariance, DoNotDependOnTheLayout) {
  for_both_types([&]<class Real>(Real) {
    for (const Index p : {1, 3, 9}) {
      const Matrix<Real> rows = to_device(some_rows<Real>(5000, p + 2), device());
      const MatrixView<const Real> inner = rows.view().cols(1, p + 1);
      const Matrix<Real> columns = to_device(inner.transposed(), device());
      const Moments expected = moments(to_device(inner, device()));

      EXPECT_TRUE(same_moments(moments(inner), expected));
      EXPECT_TRUE(same_moments(moments(columns.view().transposed()), expected));
    }
  });
}

TEST_P(MeanAndCovariance, OfDrawsCanBeStreamed) {
  for_both_types([&]<class Real>(Real) {
    const Normal<Real> normal = example<Real>(5);
    const Moments stored = moments(normal.sample(30000, {7, 123}));

    EXPECT_TRUE(same_moments(sample_moments(normal, 30000, {7, 123}), stored));
    EXPECT_TRUE(same_moments(sample_moments(normal, 30000, {7, 123}, {}, {.rows = 7001}), stored));
  });
}

TEST_P(MeanAndCovariance, KeepEightDigitsOnNistsNumAcc4) {
  const Matrix<double> data = matrix_of(1001, 1, [](Index i, Index) {
    return i == 0 ? 10000000.2 : i % 2 == 1 ? 10000000.1 : 10000000.3;
  });

  const Moments found = moments(to_device(data, device()));

  EXPECT_NEAR(found.mean[0], 10000000.2, 4e-9);
  EXPECT_NEAR(std::sqrt(found.cov(0, 0)), 0.1, 1e-9);
}

TEST_P(MeanAndCovariance, OfFloat32DataWithALargeOffsetAreExact) {
  const Moments found = moments(to_device(Matrix<float>{{10001, 10000}, {10000, 10001}}, device()));

  EXPECT_TRUE(same_bits(found.cov, Matrix<double>{{0.5, -0.5}, {-0.5, 0.5}}));
}

TEST_P(MeanAndCovariance, OfAConstantColumnAreExact) {
  const Matrix<double> data = matrix_of(9001, 2, [](Index i, Index j) { return j == 0 ? 0.1 : std::sin(i); });

  const Moments found = moments(to_device(data, device()));

  EXPECT_EQ(found.mean[0], 0.1);
  EXPECT_EQ(found.cov(0, 0), 0);
  EXPECT_EQ(found.cov(0, 1), 0);
}

TEST_P(MeanAndCovariance, OfTooFewRowsAreNan) {
  const Moments none = moments(Matrix<double>(0, 2, device()));
  const Moments one = moments(to_device(Matrix<double>{{3, 4}}, device()));

  EXPECT_TRUE(none.n == 0 && std::isnan(none.mean[1]) && std::isnan(none.cov(1, 1)));
  EXPECT_TRUE(one.n == 1 && one.mean[1] == 4 && std::isnan(one.cov(1, 1)));
}

}  // namespace
}  // namespace mvnsim::test
