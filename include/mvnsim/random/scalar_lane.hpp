// The lane types of one thread. A lane type names the operations that the stream is written in, so that the same
// source serves a CUDA thread and a CPU vector.
//
// Users compile this header with their own flags. Each operation therefore rounds exactly once whatever those are:
// through the _rn intrinsics on a device, and on the host by hiding each result from the optimiser.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "mvnsim/config.hpp"

#if defined(__clang__) && defined(__x86_64__) && !defined(__CUDA_ARCH__)
// Without both, -ffast-math splits an fma where the processor may lack one, and estimates square roots.
#pragma float_control(precise, on, push)
#pragma float_control(except, on)
#endif

#ifdef __CUDA_ARCH__
#define MVNSIM_ROUNDED(on_device, on_host) on_device
#else
#define MVNSIM_ROUNDED(on_device, on_host) ::mvnsim::random::opaque(on_host)
#endif

namespace mvnsim::random {

template <class T>
inline __attribute__((always_inline)) T opaque(T value) {
#if defined(__x86_64__)
  asm("" : "+x"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#else
  asm("" : "+m"(value));
#endif
  return value;
}

/// Philox's 32-bit words and their 64-bit products.
struct ScalarWords {
  using Word = std::uint32_t;
  using Wide = std::uint64_t;
  struct Product {
    Word high;
    Word low;
  };

  static MVNSIM_INLINE Word word(std::uint32_t value) { return value; }
  static MVNSIM_INLINE Word high(Wide a) { return static_cast<Word>(a >> 32); }
  static MVNSIM_INLINE Word low(Wide a) { return static_cast<Word>(a); }
  static MVNSIM_INLINE Wide join(Word low, Word high) { return Wide{high} << 32 | low; }
  static MVNSIM_INLINE Product multiply(Word a, std::uint32_t b, bool /*last_round*/) {
    return {high(Wide{a} * b), low(Wide{a} * b)};
  }
};

/// Exactly rounded arithmetic on one float or double.
struct ScalarArithmetic {
  static MVNSIM_INLINE float add(float a, float b) { return MVNSIM_ROUNDED(__fadd_rn(a, b), a + b); }
  static MVNSIM_INLINE double add(double a, double b) { return MVNSIM_ROUNDED(__dadd_rn(a, b), a + b); }
  static MVNSIM_INLINE float sub(float a, float b) { return MVNSIM_ROUNDED(__fsub_rn(a, b), a - b); }
  static MVNSIM_INLINE double sub(double a, double b) { return MVNSIM_ROUNDED(__dsub_rn(a, b), a - b); }
  static MVNSIM_INLINE float mul(float a, float b) { return MVNSIM_ROUNDED(__fmul_rn(a, b), a * b); }
  static MVNSIM_INLINE double mul(double a, double b) { return MVNSIM_ROUNDED(__dmul_rn(a, b), a * b); }
  static MVNSIM_INLINE float div(float a, float b) { return MVNSIM_ROUNDED(__fdiv_rn(a, b), a / b); }
  static MVNSIM_INLINE double div(double a, double b) { return MVNSIM_ROUNDED(__ddiv_rn(a, b), a / b); }
  static MVNSIM_INLINE float min(float a, float b) { return MVNSIM_ROUNDED(fminf(a, b), a < b ? a : b); }
  static MVNSIM_INLINE float fma(float a, float b, float c) {
    return MVNSIM_ROUNDED(__fmaf_rn(a, b, c), __builtin_fmaf(a, b, c));
  }
  static MVNSIM_INLINE double fma(double a, double b, double c) {
    return MVNSIM_ROUNDED(__fma_rn(a, b, c), __builtin_fma(a, b, c));
  }
  static MVNSIM_INLINE float sqrt(float a) { return MVNSIM_ROUNDED(__fsqrt_rn(a), __builtin_sqrtf(a)); }
  static MVNSIM_INLINE double sqrt(double a) { return MVNSIM_ROUNDED(__dsqrt_rn(a), __builtin_sqrt(a)); }
  static MVNSIM_INLINE float from_unsigned(std::uint32_t a) {
    return MVNSIM_ROUNDED(__uint2float_rn(a), static_cast<float>(a));
  }

  // div() and sqrt() for operands between 2^-100 and 2^100, or a numerator of zero. On a device those two branch on the
  // operands' range, which keeps the compiler from interleaving neighbours. These refine the hardware's estimate until
  // the last fma rounds correctly (Markstein, 1990).
#ifdef __CUDA_ARCH__
  static MVNSIM_INLINE double moderate_div(double a, double b) {
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
    const double error = fma(-b, inverse, 1.0);
    inverse = fma(inverse, fma(error, error, error), inverse);
    inverse = fma(inverse, fma(-b, inverse, 1.0), inverse);
    const double quotient = mul(a, inverse);
    return fma(inverse, fma(-b, quotient, a), quotient);
  }
  static MVNSIM_INLINE double moderate_sqrt(double a) {
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(a));
    const double error = fma(-a, mul(inverse, inverse), 1.0);
    inverse = fma(fma(error, 0.375, 0.5), mul(inverse, error), inverse);
    const double root = mul(a, inverse);
    const double half = __hiloint2double(__double2hiint(inverse) - (1 << 20), __double2loint(inverse));
    return fma(fma(-root, root, a), half, root);
  }
  static MVNSIM_INLINE float moderate_sqrt(float a) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a));
    const float root = mul(a, inverse);
    return fma(fma(-root, root, a), mul(inverse, 0.5F), root);
  }
#else
  static MVNSIM_INLINE double moderate_div(double a, double b) { return div(a, b); }
  static MVNSIM_INLINE double moderate_sqrt(double a) { return sqrt(a); }
  static MVNSIM_INLINE float moderate_sqrt(float a) { return sqrt(a); }
#endif
};

/// One value of type T, and the unsigned integer of its size.
template <class T>
struct ScalarLane : ScalarArithmetic {
  using Scalar = T;
  using Real = T;
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

  static MVNSIM_INLINE Real real(T value) { return value; }
  static MVNSIM_INLINE Bits bits(Bits value) { return value; }
  static MVNSIM_INLINE Real as_real(Bits a) { return reinterpret<Real>(a); }
  static MVNSIM_INLINE Bits as_bits(Real a) { return reinterpret<Bits>(a); }
  template <int Count>
  static MVNSIM_INLINE Bits shift_right(Bits a) {
    return a >> Count;
  }

 private:
  template <class To, class From>
  static MVNSIM_INLINE To reinterpret(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
  }
};

}  // namespace mvnsim::random

#undef MVNSIM_ROUNDED

#if defined(__clang__) && defined(__x86_64__) && !defined(__CUDA_ARCH__)
#pragma float_control(pop)
#endif
