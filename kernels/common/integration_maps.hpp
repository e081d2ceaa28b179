// The functors of quasi-Monte Carlo points, of Genz's integrand, and of the rejection sampler that is built on it.
// Their points lie in *lines*: coordinate j of point i is at j·pitch + i.
#pragma once

#include <cstdint>

#include "kernels/common/arithmetic.hpp"
#include "kernels/common/normal_tails.hpp"
#include "mvnsim/random/philox.hpp"

namespace mvnsim {

/// Consecutive points of one scrambling of the Sobol sequence, and the plan that they serve.
struct PointBlock {
  static constexpr int bits = 8;
  static constexpr Index size = Index{1} << bits;

  Index plan;
  std::uint32_t scrambling;
  std::uint32_t index;
};

/// A lane map with a row for each block.
struct SobolPoints {
  /// A coordinate's table has the bits of the first block's points, then the directions for the bits of a block's
  /// index.
  static constexpr Index table_size = PointBlock::size + 32 - PointBlock::bits;

  const double* tables;  ///< For each scrambling and coordinate. Each entry holds 52 bits, and is no number.
  const PointBlock* blocks;
  double* lines;
  Index pitch;
  Index dim;
  bool normal;  ///< Whether the uniforms become standard normals.

  [[nodiscard]] static MVNSIM_INLINE Index width() { return PointBlock::size; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return dim * (normal ? 100 : 8); }

  template <class L>
  MVNSIM_INLINE void run(Index row, Index first) const {
    using One = OneLane<double>;
    const PointBlock block = blocks[row];
    const double* table = tables + block.scrambling * dim * table_size;
    for (Index j = 0; j < dim; ++j, table += table_size) {
      std::uint64_t high = One::as_bits(1.0);
      const double* direction = table + PointBlock::size;
      for (std::uint32_t rest = block.index; rest != 0; rest /= 2) high ^= One::as_bits(*direction++) * (rest % 2);
      auto u = L::sub(L::as_real(L::as_bits(L::load(table + first)) ^ L::bits(high)), L::real(1 - 0x1p-53));
      if (normal) u = NormalTails<L>::quantile(u, L::sub(L::real(1), u), L::real(0));
      L::store(u, lines + j * pitch + row * PointBlock::size + first);
    }
  }
};

/// A lane map with a row for each block. It draws each variable in turn from its interval, given those before it, with
/// its mean moved by its tilt. The weights are the likelihood ratios.
///
/// A *plan* has the number of variables, and the logarithm by which the weights are scaled down. Variable i follows
/// with its tilt, whether any upper bound is finite, and the count of its constraints. Each of those has its lower and
/// upper bound, and the coefficients of the i variables before.
struct GenzWeights {
  const double* plans;
  const PointBlock* blocks;
  const double* uniforms;
  double* values;
  Index pitch;
  double* weights;
  Index dim;       ///< The most variables of any plan.
  bool draws_all;  ///< A weight does not depend on the last variable.

  [[nodiscard]] static MVNSIM_INLINE Index width() { return PointBlock::size; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return dim * (dim / 2 + 200); }

  template <class L>
  MVNSIM_INLINE void run(Index row, Index first) const {
    using Tails = NormalTails<L>;
    const Index point = row * PointBlock::size + first;
    const double* plan = plans + blocks[row].plan;
    const auto variables = static_cast<Index>(*plan++);
    auto surprise = L::real(2 * *plan++);
    for (Index i = 0; i < variables; ++i) {
      const auto tilt = L::real(*plan++);
      const bool bounded = *plan++ != 0;
      auto a = L::real(-1e30);
      auto b = L::real(1e30);
      for (auto constraints = static_cast<Index>(*plan++); constraints > 0; --constraints, plan += 2 + i) {
        const auto centre = L::add(combination<L>(plan + 2, values + point, i), tilt);
        a = Tails::greater(a, L::sub(L::real(plan[0]), centre));
        b = Tails::lesser(b, L::sub(L::real(plan[1]), centre));
      }
      const bool wanted = draws_all || i + 1 < variables;
      const auto draw = Tails::within(a, b, wanted ? L::load(uniforms + i * pitch + point) : tilt, bounded, wanted);
      surprise = L::add(surprise, L::fma(tilt, L::fma(draw.value, L::real(2), tilt), draw.surprise));
      if (wanted) L::store(L::add(draw.value, tilt), values + i * pitch + point);
    }
    const auto weight = Tails::decay(Tails::greater(surprise, L::real(-600)));
    L::store(L::if_less(surprise, L::real(1200), weight, L::real(0)), weights + point);
  }

 private:
  template <class L>
  MVNSIM_INLINE typename L::Real combination(const double* coefficients, const double* from, Index count) const {
    auto even = L::real(0);
    auto odd = L::real(0);
    for (Index j = 0; j < count; j += 2) {
      even = L::fma(L::real(coefficients[j]), L::load(from + j * pitch), even);
      if (j + 1 < count) odd = L::fma(L::real(coefficients[j + 1]), L::load(from + (j + 1) * pitch), odd);
    }
    return L::add(even, odd);
  }
};

/// One round of a rejection sampler. Proposal i is attempt `first` + i mod `each` of the row pending[i / each].
struct Attempts {
  const Index* pending;
  Index rows;
  Index first;
  Index each;
  double* uniforms;  ///< A line for each variable, then the one that decides.
  Index pitch;
  Index dim;
};

/// Proposals beyond the last row only fill a block.
struct ProposeUniforms {
  Attempts attempts;
  Position where;
  Index proposals;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return proposals; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return 4 * attempts.dim; }
  MVNSIM_INLINE void operator()(Index i) const {
    using Words = random::ScalarWords;
    constexpr int at_once = 2;
    const std::uint64_t row = where.first + attempts.pending[smaller(i / attempts.each, attempts.rows - 1)];
    const auto attempt = static_cast<std::uint32_t>(attempts.first + i % attempts.each);
    for (Index j = 0; j <= attempts.dim; j += Index{2} * at_once) {
      std::uint32_t words[at_once][4];
      MVNSIM_UNROLL
      for (int k = 0; k < at_once; ++k) {
        random::set_counter<Words>(words[k], j / 2 + k, random::Purpose::truncation, Words::low(row), Words::high(row));
        words[k][1] |= attempt << 8;
      }
      random::philox<Words>(words, where.seed);
      MVNSIM_UNROLL
      for (int k = 0; k < 2 * at_once; ++k) {
        const std::uint64_t bits = Words::join(words[k / 2][k % 2 == 0 ? 0 : 2], words[k / 2][k % 2 == 0 ? 1 : 3]);
        if (j + k <= attempts.dim)
          attempts.uniforms[(j + k) * attempts.pitch + i] = random::radius_uniform<OneLane<double>>(bits, 0);
      }
    }
  }
};

/// Keeps each row's first proposal whose weight is above its last uniform.
struct TakeAccepted {
  Attempts attempts;
  const double* values;
  const double* weights;
  double* taken;  ///< A row of the variables for each row.
  Index* left;    ///< For each pending row its number again, or -1 once it is done.

  [[nodiscard]] MVNSIM_INLINE Index count() const { return attempts.rows; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return attempts.dim; }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index row = left[i] = attempts.pending[i];
    for (Index point = i * attempts.each; point < (i + 1) * attempts.each; ++point) {
      if (attempts.uniforms[attempts.dim * attempts.pitch + point] >= weights[point]) continue;
      for (Index j = 0; j < attempts.dim; ++j) taken[row * attempts.dim + j] = values[j * attempts.pitch + point];
      left[i] = -1;
      return;
    }
  }
};

}  // namespace mvnsim
