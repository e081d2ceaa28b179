// Between the cells of a group and its items' records in memory.
#pragma once

#include <type_traits>

#include "kernels/cpu/vector/group_lanes.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// Copies value e of each row to or from cell cell_of(e) of its lane: to the cells if the rows are const.
/// There are at most a group of rows. Lanes after the last row load it again.
template <class T, class Value, class CellOf>
MVNSIM_INLINE void transfer(const GroupCells<T>& cells, const MatrixView<Value>& rows, CellOf cell_of) {
  using L = Lanes<T>;
  constexpr bool loading = std::is_const_v<Value>;
  const auto size = static_cast<int>(rows.cols());
  if constexpr (std::is_same_v<const T, const Value>) {
    const Index pitch = rows.strides().row;
    const auto move = [&]<int P>(int first_lane, int e) MVNSIM_LAMBDA {
      typename L::Real c[P];
      if constexpr (loading) L::load_columns(c, &rows(first_lane, e), pitch);
      MVNSIM_UNROLL
      for (int k = 0; k < P; ++k) {
        T* const cell = cells.from(cell_of(e + k)).data + first_lane;
        if constexpr (loading) {
          L::store(c[k], cell);
        } else {
          c[k] = L::load(cell);
        }
      }
      if constexpr (!loading) L::store_columns(c, &rows(first_lane, e), pitch);
    };
    if (rows.rows() == group_rows<T> && (pitch == 1 || (size >= 4 && rows.has_packed_rows()))) {
      for (int lane = 0; lane < group_rows<T>; lane += L::count) {
        if (pitch == 1) {
          for (int e = 0; e < size; ++e) move.template operator()<1>(lane, e);
        } else {
          for (int e = 0; e < size - 4; e += 4) move.template operator()<4>(lane, e);
          move.template operator()<4>(lane, size - 4);
        }
      }
      return;
    }
  }
  for (int e = 0; e < size; ++e) {
    T* const lanes = cells.from(cell_of(e)).data;
    if constexpr (loading) {
      for (int lane = 0; lane < group_rows<T>; ++lane)
        lanes[lane] = static_cast<T>(rows(smaller(lane, rows.rows() - 1), e));
    } else {
      for (int lane = 0; lane < rows.rows(); ++lane) rows(lane, e) = static_cast<Value>(lanes[lane]);
    }
  }
}

/// Between a group's first cells and the first `cols` columns of the rows from `first` on.
template <class T, class Value>
__attribute__((noinline)) void transfer_in_order(const GroupCells<T> cells, const MatrixView<Value> matrix, int first,
                                                 int cols) {
  transfer(cells, matrix.rows(first, smaller(first + group_rows<T>, matrix.rows())).cols(0, cols),
           [](int e) MVNSIM_LAMBDA { return e; });
}

/// Through a table, for all the groups that `rows` reach.
template <class T, class Value>
__attribute__((noinline)) void transfer(const Groups<T> groups, const MatrixView<Value> rows, const int* table) {
  for (int g = 0; g * group_rows<T> < rows.rows(); ++g) {
    const Index first = g * group_rows<T>;
    transfer(groups[g], rows.rows(first, smaller(first + group_rows<T>, rows.rows())),
             [table](int e) MVNSIM_LAMBDA { return table[e]; });
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
