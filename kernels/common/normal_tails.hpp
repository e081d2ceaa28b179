// The standard normal's upper tail Q and its inverse, however far out, in exactly rounded operations over a lane type.
// tools/fit_tails.py derives the polynomials.
#pragma once

#include "kernels/common/exponential.hpp"
#include "kernels/common/lane.hpp"
#include "mvnsim/random/box_muller.hpp"

namespace mvnsim {

template <class L>
struct NormalTails {
  using Real = typename L::Real;

  /// A value drawn from an interval, and -2 ln of the interval's probability.
  struct Draw {
    Real value;
    Real surprise;
  };

  /// Beyond this many standard deviations from an interval's likeliest point, nothing shows in float64.
  static constexpr double reach = 40;
  /// The surprise of an empty interval.
  static constexpr double impossible = 1e200;

  static MVNSIM_INLINE Real lesser(const Real& a, const Real& b) { return L::if_less(a, b, a, b); }
  static MVNSIM_INLINE Real greater(const Real& a, const Real& b) { return L::if_less(a, b, b, a); }
  static MVNSIM_INLINE Real minus(const Real& a) { return L::sub(L::real(0), a); }

  /// exp(-x/2), but never so small that products with it become subnormal.
  static MVNSIM_INLINE Real decay(const Real& x) {
    Real power[1] = {L::mul(lesser(x, L::real(1200)), L::real(-0.5))};
    exponentiate<L, false>(power);
    return power[0];
  }

  static MVNSIM_INLINE Real surprise_of(const Real& share) {
    Real value[1] = {share};
    random::minus_two_log<L>(value);
    return value[0];
  }

  /// Q(x)·exp(x²/2) for x ≥ 0, to a few eps.
  static MVNSIM_INLINE Real scaled_tail(const Real& x) {
    constexpr double series[] = {
        0x1.aa98fab467c44p-36, -0x1.da6ee043a146dp-30, -0x1.8371934db46e0p-30, 0x1.178b27e35e466p-26,
        0x1.558c707bfd540p-26, -0x1.5471a09d0d8cfp-24, -0x1.5d46b6c805030p-23, 0x1.1cf2303ecea16p-22,
        0x1.13c51d94ff71ap-20, -0x1.4fce498c02298p-21, -0x1.8d7d9ac048492p-18, 0x1.7fccfde0bc295p-21,
        0x1.26d2bc28c127bp-15, -0x1.000e8e041bc64p-19, -0x1.e4a4439900d6fp-13, 0x1.17a4a35cab727p-13,
        0x1.ab826044c7e8ep-10, -0x1.c81719c3fb674p-9,  -0x1.ee276107051a3p-8,  0x1.eec4cc3e3f111p-5,
        -0x1.7dff2bff6781cp-3, 0x1.8c6dbf2cfc342p-2,   -0x1.373e3a893c292p-1,  0x1.82b4bb8c94dcep-1};
    const Real inverse = L::div(L::real(1), L::add(x, L::real(4)));
    return L::mul(polynomial(series, L::mul(L::sub(x, L::real(4)), inverse)), inverse);
  }

  /// The x with -2 ln Q(x) = surprise, for Q ≤ ½, to 20 eps·√surprise.
  static MVNSIM_INLINE Real tail_quantile(const Real& surprise) {
    constexpr double series[] = {
        -0x1.f112a85ac4e32p-17, 0x1.1278847e2178dp-14,  -0x1.1c7b054017300p-14, -0x1.a291e45331cf2p-14,
        0x1.e4e0fb6320f3ep-13,  -0x1.230e2363c3f38p-15, -0x1.9bdf5ff941c3ep-13, 0x1.1e8eaaf79328cp-13,
        -0x1.dae328be2af1bp-14, 0x1.39329184a8638p-13,  0x1.094d7a6c5c685p-12,  -0x1.548b7cd5011aap-11,
        0x1.ae2aa0f6a4de7p-16,  0x1.13f2ba86d6bb0p-10,  -0x1.9b5f4e17cec8cp-11, -0x1.e06133dc6c268p-11,
        0x1.8a25b8758d32dp-10,  0x1.a3cc904a2e6d4p-11,  -0x1.a257e36e3c884p-9,  0x1.de8082f26c2bbp-12,
        0x1.cc685b772c9b7p-8,   -0x1.529fd9dfd0092p-7,  0x1.8ee02d6c86d4ep-9,   0x1.11f5a3ef7121ap-7,
        -0x1.a7a6162319c11p-6,  0x1.41a6d91fd1675p-4,   0x1.5f21d3dc66b33p-3,   0x1.fd4d2615fb2d8p-1};
    const Real r = L::sqrt(surprise);
    const Real root = L::div(L::real(1), L::sqrt(r));
    const Real gap =
        L::fma(surprise_of(surprise), L::real(-0.25), polynomial(series, L::fma(root, L::real(2.16), L::real(-1))));
    return L::sub(r, L::mul(gap, L::mul(root, root)));
  }

  /// The x with the probabilities `below` and `above` on its sides. Both are multiplied by exp(shift/2).
  static MVNSIM_INLINE Real quantile(const Real& below, const Real& above, const Real& shift) {
    const Real x = tail_quantile(L::add(surprise_of(greater(lesser(below, above), L::real(1e-300))), shift));
    return L::if_less(below, above, minus(x), x);
  }

  /// The u-quantile of the standard normal within [a, b]. Unless it is `bounded`, b counts as infinite. Unless it is
  /// `wanted`, only the surprise is found.
  static MVNSIM_INLINE Draw within(Real a, Real b, Real u, bool bounded, bool wanted) {
    const Real zero = L::real(0);
    const Real one = L::real(1);
    // Mirrored so that b is the farther end, the probability is a difference of two upper tails that does not cancel.
    const Real balance = bounded ? L::add(a, b) : zero;
    if (bounded) {
      const Real mirrored = minus(a);
      a = L::if_less(balance, zero, minus(b), a);
      b = L::if_less(balance, zero, mirrored, b);
      u = L::if_less(balance, zero, L::sub(one, u), u);
    }
    a = greater(a, L::real(-reach));
    // Probabilities are relative to the density at the likeliest point.
    const Real peak = greater(a, zero);
    const Real shift = L::mul(peak, peak);
    const Real density = decay(L::mul(L::sub(a, peak), a));
    const Real outer = L::mul(scaled_tail(greater(a, minus(a))), density);
    Real mass = L::if_less(a, zero, L::sub(one, outer), outer);
    Real beyond = zero;
    if (bounded) {
      b = greater(lesser(b, L::add(peak, L::real(reach))), a);
      const Real far_density = decay(L::mul(L::sub(b, peak), L::add(b, peak)));
      beyond = L::mul(scaled_tail(greater(b, zero)), far_density);
      // The trapezoid rule serves where the difference would keep fewer than 11 digits.
      const Real width = L::sub(b, a);
      mass = L::if_less(L::fma(width, peak, width), L::real(2e-5),
                        L::mul(L::mul(width, L::real(0.19947114020071635)), L::add(density, far_density)),
                        L::sub(mass, beyond));
    }
    Draw draw{zero, L::if_less(mass, L::real(1e-250), L::real(impossible), L::add(surprise_of(mass), shift))};
    if (!wanted) return draw;

    const Real below = L::fma(u, mass, L::if_less(a, zero, outer, one));
    draw.value = greater(quantile(below, L::fma(L::sub(one, u), mass, beyond), shift), a);
    if (bounded) draw.value = L::if_less(balance, zero, minus(lesser(draw.value, b)), lesser(draw.value, b));
    return draw;
  }

 private:
  /// By descending degree. The odd and the even terms make two chains, which halves the latency.
  template <int Terms>
  static MVNSIM_INLINE Real polynomial(const double (&series)[Terms], const Real& t) {
    static_assert(Terms % 2 == 0);
    const Real square = L::mul(t, t);
    Real odd = L::real(series[0]);
    Real even = L::real(series[1]);
    MVNSIM_UNROLL
    for (int k = 2; k < Terms; k += 2) {
      odd = L::fma(odd, square, L::real(series[k]));
      even = L::fma(even, square, L::real(series[k + 1]));
    }
    return L::fma(odd, t, even);
  }
};

}  // namespace mvnsim
