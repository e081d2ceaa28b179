// The polynomials of stream version 1, from tools/fit_polynomials.py. Changing a coefficient changes the stream.
#pragma once

#include "mvnsim/config.hpp"

namespace mvnsim::random {

/// By descending degree.
template <class T, int Terms>
struct Polynomial {
  static constexpr int terms = Terms;
  T coefficients[Terms];
};

template <class T>
struct Polynomials;

// log: -2 ln((1 + s)/(1 - s))/s of s², |s| <= 3 - 2√2, to a relative 0.01 eps.
// sine: -sin(πt)/t of t², |t| <= ½; the sine is within 0.43 eps.
// cosine: cos(πt) of t², within 0.02 eps.
// exp: (exp r - 1 - r)/r² of r, |r| <= ln 2 / 2; exp r - 1 is within a relative 0.09 eps.
template <>
struct Polynomials<double> {
  static MVNSIM_INLINE constexpr Polynomial<double, 8> log() {
    return {{-0x1.2f0b96857276dp-2, -0x1.39a108cae2047p-2, -0x1.746646d7fcebcp-2, -0x1.c71c51dbbbd75p-2,
             -0x1.2492494235b74p-1, -0x1.999999997f77cp-1, -0x1.5555555555594p+0, -4.0}};
  }
  static MVNSIM_INLINE constexpr Polynomial<double, 8> sine() {
    return {{0x1.61bd6f7a3d768p-16, -0x1.e8931173a02c6p-12, 0x1.e305e76513d0cp-8, -0x1.5078318c8cf85p-4,
             0x1.32d2ccdefe348p-1, -0x1.466bc677484d6p+1, 0x1.4abbce625bbabp+2, -0x1.921fb54442d11p+1}};
  }
  static MVNSIM_INLINE constexpr Polynomial<double, 9> cosine() {
    return {{0x1.167c22aeef940p-18, -0x1.b695b5d772851p-14, 0x1.f9d2561c35bd5p-10, -0x1.a6d1efd023277p-6,
             0x1.e1f506815e272p-3, -0x1.55d3c7e3c0266p+0, 0x1.03c1f081b59a7p+2, -0x1.3bd3cc9be45dcp+2, 1.0}};
  }
  static MVNSIM_INLINE constexpr Polynomial<double, 10> exp() {
    return {{0x1.ae7a8705e8eb9p-26, 0x1.28a28f15e6c98p-22, 0x1.71de7e623fb0ep-19, 0x1.a019a6a385b26p-16,
             0x1.a01a017988d74p-13, 0x1.6c16c17f2dcfap-10, 0x1.1111111118206p-7, 0x1.5555555552112p-5,
             0x1.555555555553dp-3, 0x1.0000000000005p-1}};
  }
};

// log: -2 ln(1 + f)/f of f, 1/√2 <= 1 + f <= √2, to a relative 0.28 eps.
// sine and cosine: as above, within 0.07 and 0.46 eps.
// exp: as above, within 0.12 eps.
template <>
struct Polynomials<float> {
  static MVNSIM_INLINE constexpr Polynomial<float, 9> log() {
    return {{-0x1.5c710ep-3F, 0x1.22c258p-2F, -0x1.3231b2p-2F, 0x1.53b8c8p-2F, -0x1.98cb16p-2F, 0x1.00028ap-1F,
             -0x1.555702p-1F, 1.0F, -2.0F}};
  }
  static MVNSIM_INLINE constexpr Polynomial<float, 5> sine() {
    return {{-0x1.3b5414p-4F, 0x1.321fb6p-1F, -0x1.466662p+1F, 0x1.4abbaap+2F, -0x1.921fb4p+1F}};
  }
  static MVNSIM_INLINE constexpr Polynomial<float, 5> cosine() {
    return {{0x1.c2a53p-3F, -0x1.5502d2p+0F, 0x1.03bd9ep+2F, -0x1.3bd3bp+2F, 1.0F}};
  }
  static MVNSIM_INLINE constexpr Polynomial<float, 5> exp() {
    return {{0x1.6b6534p-10F, 0x1.1228cap-7F, 0x1.555722p-5F, 0x1.5554aep-3F, 0x1.fffffep-2F}};
  }
};

/// One step of Horner's rule on K independent arguments, which share the coefficient and hide each other's latency.
/// Steps 0 to terms - 1 leave the value in y; later ones do nothing.
template <class Lane, int K, int Terms>
MVNSIM_INLINE void horner_step(typename Lane::Real (&y)[K], const typename Lane::Real (&x)[K],
                               const Polynomial<typename Lane::Scalar, Terms>& polynomial, int step) {
  if (step >= Terms) return;
  const auto coefficient = Lane::real(polynomial.coefficients[step]);
  MVNSIM_UNROLL
  for (int k = 0; k < K; ++k) y[k] = step == 0 ? coefficient : Lane::fma(y[k], x[k], coefficient);
}

}  // namespace mvnsim::random
