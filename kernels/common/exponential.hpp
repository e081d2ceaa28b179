// The exponential function in exactly rounded operations, so that every processor gives the same bits.
#pragma once

#include <cstdint>

#include "kernels/common/lane.hpp"
#include "mvnsim/random/polynomials.hpp"

namespace mvnsim {

/// Replaces each x by exp x, or by exp x - 1, to a relative 2 eps. exp x must be a normal number.
template <class Lane, bool MinusOne, int K>
MVNSIM_INLINE void exponentiate(typename Lane::Real (&x)[K]) {
  using T = typename Lane::Scalar;
  constexpr bool wide = sizeof(T) == 8;
  // Adding this rounds to an integer, and leaves it, with the exponent's bias, in the last places.
  constexpr double rounder = wide ? 0x1.8p52 + 1023 : 0x1.8p23 + 127;
  constexpr double ln2_high = wide ? 0x1.62e42fefa39efp-1 : 0x1.62e43p-1;
  constexpr double ln2_low = wide ? 0x1.abc9e3b39803fp-56 : -0x1.05c61p-29;

  typename Lane::Real power[K];
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) {
    const auto rounded = Lane::fma(x[k], splat<Lane>(0x1.71547652b82fep0), splat<Lane>(rounder));
    const auto whole = Lane::sub(rounded, splat<Lane>(rounder));
    power[k] = Lane::as_real(Lane::template shift_left<(wide ? 52 : 23)>(Lane::as_bits(rounded)));
    x[k] = Lane::fma(whole, splat<Lane>(-ln2_low), Lane::fma(whole, splat<Lane>(-ln2_high), x[k]));
  }
  typename Lane::Real sum[K];
  constexpr auto series = random::Polynomials<T>::exp();
  MVNSIM_UNROLL
  for (int step = 0; step < series.terms; ++step) random::horner_step<Lane>(sum, x, series, step);
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) {
    const auto excess = Lane::fma(Lane::mul(x[k], x[k]), sum[k], x[k]);
    x[k] = Lane::fma(power[k], excess, MinusOne ? Lane::sub(power[k], splat<Lane>(1)) : power[k]);
  }
}

}  // namespace mvnsim
