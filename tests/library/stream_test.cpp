#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>

#include "mvnsim/random/normals.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/laws.hpp"
#include "tests/support/user_flags.hpp"

namespace mvnsim::test {
namespace {

using testing::ElementsAre;

ON_EVERY_BACK_END(Normals);

std::array<std::uint32_t, 4> philox_of(std::array<std::uint32_t, 4> counter, std::uint64_t key) {
  std::uint32_t words[1][4] = {{counter[0], counter[1], counter[2], counter[3]}};
  random::philox<random::ScalarWords>(words, key);
  return std::to_array(words[0]);
}

TEST(Philox, GivesRandom123sKnownAnswers) {
  EXPECT_THAT(philox_of({0, 0, 0, 0}, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox_of({~0U, ~0U, ~0U, ~0U}, ~0ULL), ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(philox_of({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

template <class Real, class Bits = typename random::ScalarLane<Real>::Bits>
std::array<Real, 2> transform(Bits first, Bits second) {
  Real squares[1];
  Real cosine_part[1];
  Real sine_part[1];
  random::squared_radii<random::ScalarLane<Real>, 1>(squares, {first}, {second});
  random::rotate<random::ScalarLane<Real>, 1>(cosine_part, sine_part, squares, {second});
  return {cosine_part[0], sine_part[0]};
}

TEST(BoxMuller, IsWithinFourEpsOfTheRadiusForRandomAndExtremeBits) {
  for_both_types([]<class Real>(Real) {
    using Bits = typename random::ScalarLane<Real>::Bits;
    constexpr int width = 8 * sizeof(Bits);
    std::mt19937_64 engine(1);
    // Near the ends and the middle, near the eighths of a turn, and of every magnitude.
    const auto pick = [&]() -> Bits {
      const auto any = static_cast<Bits>(engine());
      const Bits eighth = static_cast<Bits>(engine()) << (width - 3);
      const Bits small = any >> engine() % width;
      return std::array<Bits, 6>{
          any, any, small, static_cast<Bits>(~small), eighth + small, eighth - small}[engine() % 6];
    };
    long double worst = 0;
    for (int i = 0; i < 1000000; ++i) {
      const Bits first = pick();
      const Bits second = pick();
      const auto ours = transform<Real>(first, second);
      const auto exact = reference::normal_pair<Real>(first, second);
      for (int k = 0; k < 2; ++k) {
        ASSERT_TRUE(std::isfinite(ours[k]));
        worst = std::max(worst, std::abs(ours[k] - exact[k].value) / exact[k].radius);
      }
    }
    EXPECT_LE(worst / std::numeric_limits<Real>::epsilon(), 4);
    RecordProperty(sizeof(Real) == 8 ? "float64" : "float32",
                   std::to_string(worst / std::numeric_limits<Real>::epsilon()));
  });
}

TEST(BoxMuller, ReachesTheStatedLargestValues) {
  EXPECT_NEAR(transform<double>(std::uint64_t{0}, std::uint64_t{0})[0], 8.57, 0.005);
  EXPECT_NEAR(transform<float>(0U, 0U)[0], 7.54, 0.005);
}

TEST(HeaderOnlyStream, IgnoresTheUsersFastMathFlags) {
  for_both_types([]<class Real>(Real) {
    Matrix<Real> theirs(20000, 7);
    normals_under_fast_math(theirs.data(), 20000, 7, 11);

    EXPECT_TRUE(same_bits(theirs, Normal<Real>(zeros(7), identity(7)).sample(20000, {.seed = 11})));
  });
}

struct KnownRow {
  Position where;
  std::array<double, 6> values;
};

// From an independent NumPy implementation of the formulas, in extended precision.
const KnownRow known_float64[] = {{{7U, 0U},
                                   {0.651065228867429, 0.38868023906984345, 0.6532465416483484, -0.17714641614230045,
                                    1.79531329711329, -2.514615510308555}},
                                  {{0U, 4294967295U},
                                   {-0.3264511669984562, -1.9090422787554115, -1.6044511832637636, 0.43202856036632004,
                                    -0.9601610160845563, -0.683404666247458}},
                                  {{18446744073709551615U, 1099511627781U},
                                   {-1.148609998096911, 1.50555779113071, 1.2883763300299, -0.47959422643359906,
                                    -1.1266686371002723, -0.4039852580151994}}};
const KnownRow known_float32[] = {{{7U, 0U},
                                   {0.0002915264235039315, -0.3048470225805016, 1.7887573553368235, 1.067872466225885,
                                    0.3764037192153296, -1.2870116710168504}},
                                  {{0U, 4294967295U},
                                   {0.6876144074109802, 0.9886047034582354, -0.019439817300030263, -0.1136815398535157,
                                    -0.003580541482452799, 0.38929126049646456}},
                                  {{18446744073709551615U, 1099511627781U},
                                   {0.5722628814230701, 0.9882125292925433, -0.8827043854868588, 1.1570184416151212,
                                    -1.1483141376829809, 0.9659447217084868}}};

TEST_P(Normals, MatchIndependentlyComputedRows) {
  for_both_types([&]<class Real>(Real) {
    const Normal<Real> standard(zeros(6), identity(6), device());
    for (const KnownRow& known : sizeof(Real) == 8 ? known_float64 : known_float32) {
      const Matrix<Real> z = to_host(standard.sample(1, known.where));
      for (int j = 0; j < 6; ++j) {
        const double radius = std::hypot(known.values[j], known.values[j ^ 1]);
        EXPECT_NEAR(z(0, j), known.values[j], 4 * std::numeric_limits<Real>::epsilon() * radius);
      }
    }
  });
}

TEST_P(Normals, HaveTheBitsOfTheScalarHeaderInEveryKernel) {
  for_both_types([&]<class Real>(Real) {
    for (const Index p : edge_dimensions) {
      const Position where{0xFEDCBA9876543210, (std::uint64_t{5} << 32) - 37};
      Matrix<Real> expected(101, p);
      for (Index i = 0; i < 101; ++i) random::row_normals(&expected(i, 0), p, where.seed, where.first + i);

      EXPECT_TRUE(same_bits(Normal<Real>(zeros(p), identity(p), device()).sample(101, where), expected)) << "p = " << p;
    }
  });
}

// Users' seeds rest on these. If one changes, so has the stream.
TEST_P(Normals, HaveTheFrozenHashesOfStreamVersion1) {
  const Position where{2027, (std::uint64_t{1} << 32) - 10000};

  EXPECT_EQ(stream_version, 1);
  EXPECT_EQ(hash_of(to_host(Normal<double>(zeros(10), identity(10), device()).sample(20000, where))),
            0xb6518083d16451bbU);
  EXPECT_EQ(hash_of(to_host(Normal<float>(zeros(10), identity(10), device()).sample(20000, where))),
            0x648c19a23c2dcc43U);
}

/// √n times the Kolmogorov distance from N(0, sd²).
template <class Real>
double kolmogorov(const Matrix<Real>& draws, double sd) {
  return test::kolmogorov(Values(draws.data(), draws.data() + draws.view().size()),
                          [&](double x) { return std::erfc(-x / sd / std::numbers::sqrt2) / 2; });
}

TEST_P(Normals, PassAKolmogorovTestThatRejectsAThreePercentErrorOfScale) {
  constexpr double exceeded_once_in_1000 = 1.95;
  for_both_types([&]<class Real>(Real) {
    const Matrix<Real> draws = to_host(Normal<Real>(zeros(4), identity(4), device()).sample(100000, {.seed = 5}));

    EXPECT_LT(kolmogorov(draws, 1), exceeded_once_in_1000);
    EXPECT_GT(kolmogorov(draws, 1.03), exceeded_once_in_1000);
  });
}

}  // namespace
}  // namespace mvnsim::test
