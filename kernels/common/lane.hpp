// The lane type of one thread, with all that the shared arithmetic asks of a lane. Vectors supply the same names.
#pragma once

#include <cmath>

#include "mvnsim/config.hpp"
#include "mvnsim/random/scalar_lane.hpp"

/// MVNSIM_INLINE for a lambda.
#define MVNSIM_LAMBDA __attribute__((always_inline))

namespace mvnsim {

/// Unlike std::isnan, always inlined.
template <class Real>
MVNSIM_INLINE bool is_nan(Real x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
struct OneLane : random::ScalarLane<T> {
  using Bits = typename random::ScalarLane<T>::Bits;
  static constexpr int count = 1;

  /// A lane type may span several registers, and a product then takes them in turn.
  using Part = OneLane;
  static constexpr int parts = 1;
  static MVNSIM_INLINE T& part(T& a, int /*which*/) { return a; }

  template <int Count>
  static MVNSIM_INLINE Bits shift_left(Bits a) {
    return a << Count;
  }
  /// Gives `no` if either side is NaN.
  static MVNSIM_INLINE T if_less(T a, T b, T yes, T no) { return a < b ? yes : no; }
  static MVNSIM_INLINE bool any_nan(T a) { return is_nan(a); }
  static MVNSIM_INLINE T load(const T* from) { return *from; }
  static MVNSIM_INLINE T load_once(const T* from) { return *from; }
  static MVNSIM_INLINE void store(T a, T* to) { *to = a; }
};

/// Rounds to the lane's type.
template <class Lane>
MVNSIM_INLINE typename Lane::Real splat(double value) {
  return Lane::real(static_cast<typename Lane::Scalar>(value));
}

}  // namespace mvnsim
