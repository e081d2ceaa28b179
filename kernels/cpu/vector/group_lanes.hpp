// A group's vectors as one lane type, so that arithmetic written for one value has independent chains to overlap.
#pragma once

#include "kernels/common/steps.hpp"
#include "kernels/cpu/vector/tile.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// The rows whose random bits come together.
inline constexpr int unit_rows = group_vectors * Words::count;

template <class T>
inline constexpr int unit_groups = Words::count / Lanes<T>::count;

template <class Vector>
struct Several {
  Vector part[group_vectors];
};

/// Applies the function to the first vector of each argument, then to the second, and so on.
template <class Function, class... Vectors>
MVNSIM_INLINE auto by_part(Function function, const Several<Vectors>&... arguments) {
  static_assert(group_vectors == 3);
  using Result = Several<decltype(function(arguments.part[0]...))>;
  return Result{{function(arguments.part[0]...), function(arguments.part[1]...), function(arguments.part[2]...)}};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an operator and a function's name
#define MVNSIM_OPERATOR_BY_PART(op)                                                               \
  template <class Vector>                                                                         \
  MVNSIM_INLINE Several<Vector> operator op(const Several<Vector>& a, const Several<Vector>& b) { \
    return by_part([](Vector x, Vector y) MVNSIM_LAMBDA { return x op y; }, a, b);                \
  }
#define MVNSIM_BY_PART(name)                                                                \
  static MVNSIM_INLINE auto name(const auto&... arguments) {                                \
    return by_part([](auto... x) MVNSIM_LAMBDA { return Part::name(x...); }, arguments...); \
  }
// NOLINTEND(bugprone-macro-parentheses)

MVNSIM_OPERATOR_BY_PART(+)
MVNSIM_OPERATOR_BY_PART(&)
MVNSIM_OPERATOR_BY_PART(|)
MVNSIM_OPERATOR_BY_PART(^)

template <class T>
struct GroupLanes {
  using Scalar = T;
  using Part = Lanes<T>;
  using Real = Several<typename Part::Real>;
  using Bits = Several<typename Part::Bits>;
  static constexpr int parts = group_vectors;
  static constexpr int count = parts * Part::count;

  static MVNSIM_INLINE typename Part::Real& part(Real& a, int which) { return a.part[which]; }

  static MVNSIM_INLINE Real real(T value) { return {{Part::real(value), Part::real(value), Part::real(value)}}; }
  static MVNSIM_INLINE Bits bits(typename OneLane<T>::Bits value) {
    return {{Part::bits(value), Part::bits(value), Part::bits(value)}};
  }
  template <int Count>
  static MVNSIM_INLINE Bits shift_right(const Bits& a) {
    return by_part([](auto x) MVNSIM_LAMBDA { return Part::template shift_right<Count>(x); }, a);
  }
  template <int Count>
  static MVNSIM_INLINE Bits shift_left(const Bits& a) {
    return by_part([](auto x) MVNSIM_LAMBDA { return Part::template shift_left<Count>(x); }, a);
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
  MVNSIM_BY_PART(if_less)

  /// It may also say so of infinities of both signs.
  static MVNSIM_INLINE bool any_nan(const Real& a) {
    return Part::any_nan(Part::add(Part::add(a.part[0], a.part[1]), a.part[2]));
  }
  static MVNSIM_INLINE Real load(const T* from) {
    return {{Part::load(from), Part::load(from + Part::count), Part::load(from + 2 * Part::count)}};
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
