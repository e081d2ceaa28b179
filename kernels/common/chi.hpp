// χ variates of any positive degrees of freedom: the roots of twice a gamma variate by Marsaglia and Tsang (2000).
#pragma once

#include <cmath>

#include "kernels/common/laws.hpp"

namespace mvnsim {

/// With the gamma shape a = df/2. Below 1, the variate of shape a + 1 is made and multiplied by u^(1/a).
template <class T>
struct ChiConstants {
  T d;         ///< The shape less ⅓.
  T c;         ///< 1/√(9d)
  T lowering;  ///< -1/(4a) below shape 1, or else zero.
};

inline ChiConstants<double> chi_constants(double df) {
  const double d = df / 2 + (df < 2 ? 1 : 0) - 1.0 / 3;
  // The floor keeps the constant finite in float32; all draws underflow long before it matters.
  return {d, 1 / std::sqrt(9 * d), df < 2 ? -1 / (2 * std::fmax(df, 1e-30)) : 0};
}

/// One attempt, from a standard normal z and a threshold -2 ln u. NaN if it is rejected.
template <class Lane>
MVNSIM_INLINE typename Lane::Real attempt_chi(const ChiConstants<typename Lane::Scalar>& constants,
                                              typename Lane::Real z, typename Lane::Real threshold) {
  const auto one = splat<Lane>(1);
  const auto d = Lane::real(constants.d);
  const auto w = Lane::fma(z, Lane::real(constants.c), one);
  const auto t = Lane::sub(w, one);

  // Accept if the threshold exceeds h = 6d·(t - t²/2 + t³/3 - ln w), which is about 3d·t⁴/2. For a large d that sum
  // cancels, but h always lies between 3d·t⁴/2 and the same divided by w, and those two are then close.
  typename Lane::Real logarithm[1] = {w};
  random::minus_two_log<Lane>(logarithm);
  const auto cubic = Lane::fma(Lane::fma(t, splat<Lane>(2.0 / 3), splat<Lane>(-1)), t, splat<Lane>(2));
  auto h = Lane::mul(Lane::mul(d, splat<Lane>(3)), Lane::fma(cubic, t, logarithm[0]));
  const auto square = Lane::mul(t, t);
  const auto near = Lane::mul(Lane::mul(Lane::mul(d, splat<Lane>(1.5)), square), square);
  const auto far = Lane::div(near, w);
  const auto least = Lane::if_less(near, far, near, far);
  const auto most = Lane::if_less(near, far, far, near);
  h = Lane::if_less(h, least, least, Lane::if_less(most, h, most, h));

  const auto chi = Lane::mul(Lane::sqrt(Lane::mul(Lane::add(d, d), w)), w);
  const auto rejected = splat<Lane>(NAN);
  return Lane::if_less(splat<Lane>(0), w, Lane::if_less(h, threshold, chi, rejected), rejected);
}

/// The attempts after a rejected first. Each reads four normals and then four thresholds of the line, and uses one.
template <class T>
MVNSIM_INLINE T retry_chi(const ChiConstants<T>& constants, const Line& line) {
  constexpr int blocks = sizeof(T) / 4;
  MVNSIM_ROLLED
  for (std::uint64_t block = 0;; block += 2 * blocks) {
    T normals[4];
    T thresholds[4];
    line.two_pairs(normals, {Family::normal}, block);
    line.two_pairs(thresholds, {Family::exponential}, block + blocks);
    const T chi = attempt_chi<OneLane<T>>(constants, normals[0], thresholds[0]);
    if (!is_nan(chi)) return chi;
  }
}

/// Multiplies by u^(1/(2a)), given -2 ln u. The factor stops at about 10^-280, or 10^-30 in float32, where its square
/// has long underflowed but its inverse is still finite.
template <class Lane>
MVNSIM_INLINE typename Lane::Real lower_chi(const ChiConstants<typename Lane::Scalar>& constants,
                                            typename Lane::Real chi, typename Lane::Real exponential) {
  const auto least = splat<Lane>(sizeof(typename Lane::Scalar) == 8 ? -645 : -69);
  typename Lane::Real factor[1] = {Lane::mul(exponential, Lane::real(constants.lowering))};
  factor[0] = Lane::if_less(factor[0], least, least, factor[0]);
  exponentiate<Lane, false>(factor);
  return Lane::mul(chi, factor[0]);
}

}  // namespace mvnsim
