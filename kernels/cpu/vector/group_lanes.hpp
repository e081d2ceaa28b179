// A group's vectors as one lane type, so that arithmetic written for one value has independent chains to overlap.
#pragma once

#include <utility>

#include "kernels/common/steps.hpp"
#include "kernels/cpu/vector/tile.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// The rows whose random bits come together.
inline constexpr int unit_rows = group_vectors * Words::count;

template <class T>
inline constexpr int unit_groups = Words::count / Lanes<T>::count;

template <class Vector, int Parts>
struct Several {
  Vector part[Parts];
};

/// From make(0), make(1) and so on, in that order.
template <int... Which, class Make>
MVNSIM_INLINE auto from_parts(std::integer_sequence<int, Which...> /*all*/, Make make) {
  return Several<decltype(make(0)), sizeof...(Which)>{{make(Which)...}};
}

/// Applies the function to the first vector of each argument, then to the second, and so on.
template <int Parts, class Function, class... Vectors>
MVNSIM_INLINE auto by_part(Function function, const Several<Vectors, Parts>&... arguments) {
  return from_parts(std::make_integer_sequence<int, Parts>(),
                    [&](int v) MVNSIM_LAMBDA { return function(arguments.part[v]...); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an operator and a function's name
#define MVNSIM_OPERATOR_BY_PART(op)                                                                                    \
  template <class Vector, int Parts>                                                                                   \
  MVNSIM_INLINE Several<Vector, Parts> operator op(const Several<Vector, Parts>& a, const Several<Vector, Parts>& b) { \
    return by_part<Parts>([](Vector x, Vector y) MVNSIM_LAMBDA { return x op y; }, a, b);                              \
  }
#define MVNSIM_BY_PART(name)                                                                       \
  static MVNSIM_INLINE auto name(const auto&... arguments) {                                       \
    return by_part<Parts>([](auto... x) MVNSIM_LAMBDA { return Part::name(x...); }, arguments...); \
  }
// NOLINTEND(bugprone-macro-parentheses)

MVNSIM_OPERATOR_BY_PART(+)
MVNSIM_OPERATOR_BY_PART(&)
MVNSIM_OPERATOR_BY_PART(|)
MVNSIM_OPERATOR_BY_PART(^)

template <class T, int Parts = group_vectors>
struct GroupLanes {
  using Scalar = T;
  using Part = Lanes<T>;
  using Real = Several<typename Part::Real, Parts>;
  using Bits = Several<typename Part::Bits, Parts>;
  static constexpr int parts = Parts;
  using All = std::make_integer_sequence<int, Parts>;
  static constexpr int count = parts * Part::count;

  static MVNSIM_INLINE typename Part::Real& part(Real& a, int which) { return a.part[which]; }

  static MVNSIM_INLINE Real real(T value) {
    return from_parts(All(), [&](int) MVNSIM_LAMBDA { return Part::real(value); });
  }
  static MVNSIM_INLINE Bits bits(typename OneLane<T>::Bits value) {
    return from_parts(All(), [&](int) MVNSIM_LAMBDA { return Part::bits(value); });
  }
  template <int Count>
  static MVNSIM_INLINE Bits shift_right(const Bits& a) {
    return by_part<Parts>([](auto x) MVNSIM_LAMBDA { return Part::template shift_right<Count>(x); }, a);
  }
  template <int Count>
  static MVNSIM_INLINE Bits shift_left(const Bits& a) {
    return by_part<Parts>([](auto x) MVNSIM_LAMBDA { return Part::template shift_left<Count>(x); }, a);
  }
  MVNSIM_BY_PART(as_real)
  MVNSIM_BY_PART(as_bits)
  MVNSIM_BY_PART(from_unsigned)
  MVNSIM_BY_PART(add)
  MVNSIM_BY_PART(sub)
  MVNSIM_BY_PART(mul)
  MVNSIM_BY_PART(div)
  MVNSIM_BY_PART(min)
  MVNSIM_BY_PART(fma)
  MVNSIM_BY_PART(sqrt)
  MVNSIM_BY_PART(moderate_div)
  MVNSIM_BY_PART(moderate_sqrt)
  MVNSIM_BY_PART(if_less)

  /// It may also say so of infinities of both signs.
  static MVNSIM_INLINE bool any_nan(const Real& a) {
    static_assert(Parts == 3);
    return Part::any_nan(Part::add(Part::add(a.part[0], a.part[1]), a.part[2]));
  }
  static MVNSIM_INLINE Real load(const T* from) {
    return from_parts(All(), [&](int v) MVNSIM_LAMBDA { return Part::load(from + v * Part::count); });
  }
  static MVNSIM_INLINE void store(const Real& a, T* to) {
    MVNSIM_UNROLL
    for (int v = 0; v < parts; ++v) Part::store(a.part[v], to + v * Part::count);
  }
};

#undef MVNSIM_BY_PART
#undef MVNSIM_OPERATOR_BY_PART

/// A type of this namespace, so that nothing that is made from it can be shared with another instruction set.
template <class T>
struct OwnLane : OneLane<T> {};

template <class T>
using GroupCells = Cells<GroupLanes<T>, GroupLanes<T>::count>;

/// A few groups, each with the same cells.
template <class T>
struct Groups {
  T* data;
  Index size;  ///< Of one.
  int count;

  MVNSIM_INLINE GroupCells<T> operator[](int g) const { return {data + g * size}; }
  /// The cell of one lane, counting through the groups.
  [[nodiscard]] MVNSIM_INLINE T& at(int lane, int cell) const {
    return (*this)[lane / group_rows<T>].from(cell).data[lane % group_rows<T>];
  }
};

}  // namespace mvnsim::cpu::MVNSIM_ISA
