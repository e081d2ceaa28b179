// Variates of the laws that need no rejection. docs/reproducibility.md has the formulas.
//
// Beside the normals of a draw, each use of the stream reads *lines*: endless sequences of variates, of which each row
// of the stream has 65,536 for each purpose.
#pragma once

#include <cstdint>

#include "kernels/common/exponential.hpp"
#include "kernels/common/lane.hpp"
#include "mvnsim/random/box_muller.hpp"
#include "mvnsim/random/philox.hpp"

namespace mvnsim {

/// With u uniform, z standard normal and a the law's parameter, a variate is scale·core + offset for these cores.
enum class Family {
  normal,       ///< z, which takes no scale or offset
  uniform,      ///< u
  exponential,  ///< -2 ln u
  bernoulli,    ///< 1 if u < a, or else 0
  lognormal,    ///< exp(z - ½) - 1
  pareto,       ///< u^(-2a) - 1
  student,      ///< √(u^(-2a) - 1)·cos 2πv, which is t with 1/a degrees of freedom times √a (Bailey, 1994)
};

struct Law {
  Family family = Family::normal;
  double parameter = 0;
  double scale = 1;
  double offset = 0;
  bool float32 = false;  ///< Only for the first four families. The tails of the others need 52 bits.
};

/// The second word of the counter. A use with few variates keeps several sequences on one line as its `part`s; in a
/// long line, `part` continues the block number.
MVNSIM_INLINE constexpr std::uint32_t line_word(random::Purpose purpose, std::uint32_t part, std::uint32_t line) {
  return static_cast<std::uint32_t>(purpose) | part << 8 | line << 16;
}
inline constexpr std::uint32_t line_word_step = 1 << 16;

/// A block's integers come in pairs, which become two variates. A Student variate takes a whole pair.
MVNSIM_INLINE constexpr int variates_per_block(const Law& law) {
  return law.float32 ? 4 : law.family == Family::student ? 1 : 2;
}

namespace variate_passes {

// Each takes N/2 first members of pairs, then their second members. Integers travel in the bits of reals.

template <class Lane, int N>
MVNSIM_INLINE void uniforms(typename Lane::Real (&x)[N]) {
  // In float32 the eight bits that a radius takes from its neighbour are set to the middle of their range.
  MVNSIM_UNROLL
  for (auto& value : x) value = random::radius_uniform<Lane>(Lane::as_bits(value), Lane::bits(128));
}

template <class Lane, int N>
MVNSIM_INLINE void affine(typename Lane::Real (&x)[N], double scale, double offset) {
  MVNSIM_UNROLL
  for (auto& value : x) value = Lane::fma(value, splat<Lane>(scale), splat<Lane>(offset));
}

/// Calls change(array of the first members).
template <int N, class Real, class Change>
MVNSIM_INLINE void on_first_members(Real (&x)[N], Change change) {
  Real first[N / 2];
  MVNSIM_UNROLL
  for (int k = 0; k < N / 2; ++k) first[k] = x[k];
  change(first);
  MVNSIM_UNROLL
  for (int k = 0; k < N / 2; ++k) x[k] = first[k];
}

template <class Lane, int N>
MVNSIM_INLINE void radii(typename Lane::Real (&x)[N]) {
  on_first_members(x, [&](auto& first) MVNSIM_LAMBDA {
    MVNSIM_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      first[k] = random::radius_uniform<Lane>(Lane::as_bits(first[k]), Lane::as_bits(x[N / 2 + k]));
    }
    random::minus_two_log<Lane>(first);
  });
}

template <class Lane, int N>
MVNSIM_INLINE void angles(typename Lane::Real (&x)[N]) {
  typename Lane::Real squares[N / 2];
  typename Lane::Bits second[N / 2];
  MVNSIM_UNROLL
  for (int k = 0; k < N / 2; ++k) {
    squares[k] = x[k];
    second[k] = Lane::as_bits(x[N / 2 + k]);
  }
  typename Lane::Real cosine_part[N / 2];
  typename Lane::Real sine_part[N / 2];
  random::rotate<Lane>(cosine_part, sine_part, squares, second);
  MVNSIM_UNROLL
  for (int k = 0; k < N / 2; ++k) {
    x[k] = cosine_part[k];
    x[N / 2 + k] = sine_part[k];
  }
}

}  // namespace variate_passes

/// Turns pairs of integers into variates; a Student variate is the first of its pair. `pairs.pass<K>(change)` calls
/// `change` on arrays of its pairs, of which K at a time suit a processor with sixteen registers.
template <class Lane, class Pairs>
MVNSIM_INLINE void make_variates(const Law& law, Pairs& pairs) {
  namespace passes = variate_passes;
  const Family family = law.family;
  const double parameter = law.parameter;
  const double scale = law.scale;
  const double offset = law.offset;

  if (family == Family::uniform || family == Family::bernoulli) {
    pairs.template pass<1>([=](auto& x) MVNSIM_LAMBDA {
      passes::uniforms<Lane>(x);
      if (family == Family::bernoulli) {
        MVNSIM_UNROLL
        for (auto& u : x) u = Lane::if_less(u, splat<Lane>(parameter), splat<Lane>(1), splat<Lane>(0));
      }
      passes::affine<Lane>(x, scale, offset);
    });
  } else if (family == Family::exponential || family == Family::pareto) {
    const bool is_last = family == Family::exponential;
    pairs.template pass<2>([=](auto& x) MVNSIM_LAMBDA {
      passes::uniforms<Lane>(x);
      random::minus_two_log<Lane>(x);
      passes::affine<Lane>(x, is_last ? scale : parameter, is_last ? offset : 0);
    });
  } else {
    pairs.template pass<2>([](auto& x) MVNSIM_LAMBDA { passes::radii<Lane>(x); });
    if constexpr (sizeof(typename Lane::Scalar) == 8) {
      if (family == Family::student) {
        pairs.template pass<2>([=](auto& x) MVNSIM_LAMBDA {
          passes::on_first_members(x, [=](auto& first) MVNSIM_LAMBDA {
            passes::affine<Lane>(first, parameter, 0);
            exponentiate<Lane, true>(first);
            passes::affine<Lane>(first, scale * scale, 0);
          });
        });
      }
    }
    pairs.template pass<1>([](auto& x) MVNSIM_LAMBDA { passes::angles<Lane>(x); });
  }
  if constexpr (sizeof(typename Lane::Scalar) == 8) {
    if (family == Family::lognormal || family == Family::pareto) {
      const double shift = family == Family::lognormal ? 0.5 : 0;
      pairs.template pass<1>([=](auto& x) MVNSIM_LAMBDA {
        MVNSIM_UNROLL
        for (auto& value : x) value = Lane::sub(value, splat<Lane>(shift));
        exponentiate<Lane, true>(x);
        passes::affine<Lane>(x, scale, offset);
      });
    }
  }
}

/// One line of one row of the stream, for one thread.
struct Line {
  std::uint64_t seed;
  std::uint64_t row;
  std::uint32_t word;

  /// Writes the variates of the 4·sizeof(T) bytes from `block` on: two pairs. Blocks from 2^32 on add to the part.
  template <class T>
  MVNSIM_INLINE void two_pairs(T (&values)[4], const Law& law, std::uint64_t block) const {
    using Words = random::ScalarWords;
    using Lane = OneLane<T>;
    constexpr int blocks = sizeof(T) / 4;
    std::uint32_t words[blocks][4];
    MVNSIM_UNROLL
    for (int k = 0; k < blocks; ++k) {
      words[k][0] = Words::low(block) + k;
      words[k][1] = word + (Words::high(block) << 8);
      words[k][2] = Words::low(row);
      words[k][3] = Words::high(row);
    }
    random::philox<Words>(words, seed);

    InRegisters<T> pairs;
    MVNSIM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (blocks == 2) {
        pairs.in_order(i) = Lane::as_real(Words::join(words[i / 2][2 * (i % 2)], words[i / 2][2 * (i % 2) + 1]));
      } else {
        pairs.in_order(i) = Lane::as_real(words[0][i]);
      }
    }
    make_variates<Lane>(law, pairs);
    MVNSIM_UNROLL
    for (int i = 0; i < 4; ++i) values[i] = pairs.in_order(i);
  }

  /// Writes variates 4·quad to 4·quad + 3 of any law.
  MVNSIM_INLINE void four(double (&values)[4], const Law& law, std::uint64_t quad) const {
    if (law.float32) {
      float narrow[4];
      two_pairs(narrow, law, quad);
      MVNSIM_UNROLL
      for (int i = 0; i < 4; ++i) values[i] = narrow[i];
      return;
    }
    const int rounds = 2 / variates_per_block(law);
    double earlier[2] = {};
    MVNSIM_ROLLED
    for (int round = 0; round < rounds; ++round) {
      if (round > 0) {
        earlier[0] = values[0];
        earlier[1] = values[2];
      }
      two_pairs(values, law, 2 * (rounds * quad + round));
    }
    if (rounds == 1) return;
    values[3] = values[2];
    values[2] = values[0];
    values[0] = earlier[0];
    values[1] = earlier[1];
  }

 private:
  template <class T>
  struct InRegisters {
    T members[4];

    MVNSIM_INLINE T& in_order(int i) { return members[i % 2 * 2 + i / 2]; }
    template <int K, class Change>
    MVNSIM_INLINE void pass(Change change) {
      change(members);
    }
  };
};

}  // namespace mvnsim
