// From random bits to pairs of standard normals, in exactly rounded operations alone, so that every processor gives the
// same bits. A pair takes two integers of the real type's size, `first` and `second`.
// docs/reproducibility.md has the formulas.
#pragma once

#include <cstdint>

#include "mvnsim/config.hpp"
#include "mvnsim/random/polynomials.hpp"

namespace mvnsim::random {

/// The uniform u behind the radius: 2^-53 to 1 - 2^-53 in float64, 2^-41 to 1 - 2^-24 in float32.
/// The half step keeps it off 0 and 1, so the logarithm is finite and the radius is never zero.
template <class Lane>
MVNSIM_INLINE typename Lane::Real radius_uniform(typename Lane::Bits first,
                                                 [[maybe_unused]] typename Lane::Bits second) {
  if constexpr (sizeof(typename Lane::Scalar) == 8) {
    const auto one_to_two = Lane::as_real(Lane::template shift_right<12>(first) | Lane::bits(0x3FF0000000000000U));
    return Lane::sub(one_to_two, Lane::real(1 - 0x1p-53));
  } else {
    // 2^-17 has its last place at 2^-40, where the eight extra bits go.
    const auto extra = Lane::as_real((second & Lane::bits(0xFFU)) | Lane::bits(0x37000000U));
    const auto u =
        Lane::fma(Lane::from_unsigned(first), Lane::real(0x1p-32F), Lane::sub(extra, Lane::real(0x1p-17F - 0x1p-41F)));
    return Lane::min(u, Lane::real(1 - 0x1p-24F));
  }
}

/// For a positive, normal x = m·2^exponent with 1/√2 <= m < √2, returns m.
template <class Lane>
MVNSIM_INLINE typename Lane::Real split_exponent(typename Lane::Real x, typename Lane::Real& exponent) {
  using Scalar = typename Lane::Scalar;
  constexpr bool wide = sizeof(Scalar) == 8;
  constexpr int fraction_bits = wide ? 52 : 23;
  constexpr std::uint64_t last_place = std::uint64_t{1} << fraction_bits;
  constexpr std::uint64_t bias = wide ? 1023 : 127;
  constexpr std::uint64_t root_half = wide ? 0x3FE6A09E667F3BCDU : 0x3F3504F3U;

  // The exponent becomes a real as the last places of 2^fraction_bits.
  const auto moved = Lane::as_bits(x) + Lane::bits(bias * last_place - root_half);
  const auto biased =
      Lane::template shift_right<fraction_bits>(moved) + Lane::bits((bias + fraction_bits) * last_place);
  exponent = Lane::sub(Lane::as_real(biased), Lane::real(static_cast<Scalar>(last_place + bias)));
  return Lane::as_real((moved & Lane::bits(last_place - 1)) + Lane::bits(root_half));
}

/// Replaces each positive, normal x by -2 ln x, to a relative 2.5 eps.
template <class Lane, int K>
MVNSIM_INLINE void minus_two_log(typename Lane::Real (&x)[K]) {
  using Scalar = typename Lane::Scalar;
  constexpr bool wide = sizeof(Scalar) == 8;
  constexpr auto minus_two_ln2 = static_cast<Scalar>(-1.3862943611198906);

  typename Lane::Real exponent[K];
  typename Lane::Real argument[K];
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) {
    const auto m = split_exponent<Lane>(x[k], exponent[k]);
    x[k] = Lane::sub(m, Lane::real(1));
    if constexpr (wide) x[k] = Lane::moderate_div(x[k], Lane::add(m, Lane::real(1)));
    argument[k] = wide ? Lane::mul(x[k], x[k]) : x[k];
  }
  typename Lane::Real series[K];
  constexpr auto polynomial = Polynomials<Scalar>::log();
  MVNSIM_UNROLL
  for (int step = 0; step < polynomial.terms; ++step) horner_step<Lane>(series, argument, polynomial, step);
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) x[k] = Lane::fma(x[k], series[k], Lane::mul(exponent[k], Lane::real(minus_two_ln2)));
}

/// The first half of the transform: r² = -2 ln u.
template <class Lane, int K>
MVNSIM_INLINE void squared_radii(typename Lane::Real (&squares)[K], const typename Lane::Bits (&first)[K],
                                 const typename Lane::Bits (&second)[K]) {
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) squares[k] = radius_uniform<Lane>(first[k], second[k]);
  minus_two_log<Lane>(squares);
}

/// Writing 2v = h + ½ + t, where h is the top bit of `second`, returns t exactly.
template <class Lane>
MVNSIM_INLINE typename Lane::Real half_turn_offset(typename Lane::Bits second) {
  // h lands on the lowest bit of the exponent, which is set anyway.
  if constexpr (sizeof(typename Lane::Scalar) == 8) {
    const auto one_to_two = Lane::as_real(Lane::template shift_right<11>(second) | Lane::bits(0x3FF0000000000001U));
    return Lane::sub(one_to_two, Lane::real(1.5));
  } else {
    const auto one_to_two = Lane::as_real(Lane::template shift_right<8>(second) | Lane::bits(0x3F800000U));
    return Lane::add(Lane::sub(one_to_two, Lane::real(1.5F)), Lane::real(0x1p-24F));
  }
}

/// The second half: r·cos 2πv = ±r·(-sin πt) and r·sin 2πv = ±r·cos πt, negated where h is set.
/// Reducing to a half turn and not a quadrant costs longer polynomials, but spares the selections, which cost more.
template <class Lane, int K>
MVNSIM_INLINE void rotate(typename Lane::Real (&cosine_part)[K], typename Lane::Real (&sine_part)[K],
                          const typename Lane::Real (&squares)[K], const typename Lane::Bits (&second)[K]) {
  using Scalar = typename Lane::Scalar;
  constexpr std::uint64_t top_bit = std::uint64_t{1} << (8 * sizeof(Scalar) - 1);
  typename Lane::Real radius[K];
  typename Lane::Real t[K];
  typename Lane::Real t_squared[K];
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) {
    radius[k] = Lane::moderate_sqrt(squares[k]);
    t[k] = half_turn_offset<Lane>(second[k]);
    t_squared[k] = Lane::mul(t[k], t[k]);
  }
  constexpr auto sine = Polynomials<Scalar>::sine();
  constexpr auto cosine = Polynomials<Scalar>::cosine();
  MVNSIM_UNROLL
  for (int step = 0; step < cosine.terms; ++step) {
    horner_step<Lane>(cosine_part, t_squared, sine, step);
    horner_step<Lane>(sine_part, t_squared, cosine, step);
  }
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) {
    const auto signed_radius = Lane::as_real(Lane::as_bits(radius[k]) ^ (second[k] & Lane::bits(top_bit)));
    cosine_part[k] = Lane::mul(Lane::mul(cosine_part[k], t[k]), signed_radius);
    sine_part[k] = Lane::mul(sine_part[k], signed_radius);
  }
}

}  // namespace mvnsim::random
