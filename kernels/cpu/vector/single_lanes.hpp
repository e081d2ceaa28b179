// The interface of highway_lanes.hpp on one value, for processors whose vectors have no fused multiply-add.
#pragma once

#include <cstdint>

#include "kernels/common/lane.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T, int Most = 1>
struct Lanes : OneLane<T> {
  static MVNSIM_INLINE T load_floats(const float* from) { return *from; }
  static MVNSIM_INLINE void stream(T a, T* to) { *to = a; }
  static MVNSIM_INLINE void end_streams() {}

  template <int P>
  static MVNSIM_INLINE void load_columns(T (&c)[P], const T* from, Index /*pitch*/) {
    for (int k = 0; k < P; ++k) c[k] = from[k];
  }
  template <class StartOf>
  static MVNSIM_INLINE void gather_columns(T (&c)[4], const StartOf& start_of) {
    load_columns(c, start_of(0), 0);
  }
  template <int P>
  static MVNSIM_INLINE void store_columns(T (&c)[P], T* to, Index /*pitch*/) {
    for (int k = 0; k < P; ++k) to[k] = c[k];
  }
};

struct Words : random::ScalarWords {
  static constexpr int count = 1;

  template <class T>
  static MVNSIM_INLINE Word rows(std::uint32_t first) {
    return first;
  }
  template <class T>
  static MVNSIM_INLINE Word load(const std::uint32_t* from, int /*which*/) {
    return *from;
  }
  static MVNSIM_INLINE Word bits(Word a) { return a; }
  static MVNSIM_INLINE Wide bits(Word low, Word high, int /*half*/) { return join(low, high); }
};

}  // namespace mvnsim::cpu::MVNSIM_ISA
