// A program's steps on one large item, with the vectors along its rows. The work goes by *panels*: a group's width of
// columns, or of transposed rows, copied next to each other. The chains are those of kernels/common/triangles.hpp.
#pragma once

#include "kernels/cpu/vector/product.hpp"
#include "kernels/cpu/vector/records.hpp"
#include "kernels/cpu/vector/variates.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T>
inline constexpr int panel_width = GroupLanes<T>::count;

/// Four rows of a matrix from row i on. Those from `end` on repeat the last.
template <class T>
struct FourRows {
  MVNSIM_INLINE FourRows(const MatrixView<const T>& matrix, Index i, Index end) : step(matrix.strides().col) {
    MVNSIM_UNROLL
    for (int r = 0; r < panel_outputs; ++r) rows[r] = &matrix(smaller(i + r, end - 1), 0);
  }

  const T* rows[panel_outputs];
  Index step;
};

template <class T>
MVNSIM_INLINE MatrixView<T> view_of(T* data, const Operand& a) {
  return {data + a.offset, a.rows, a.cols, {a.pitch, 1}};
}

/// Zeroes what lies above the diagonal in a panel's columns.
template <class T>
MVNSIM_INLINE void clear_above(const MatrixView<T>& out, int left) {
  for (int i = 0; i < left; ++i) GroupLanes<T>::store(GroupLanes<T>::real(0), &out(i, left));
  for (int i = left; i < smaller(left + panel_width<T>, out.rows()); ++i) {
    for (int j = i + 1; j < left + panel_width<T>; ++j) out(i, j) = 0;
  }
}

template <class T>
__attribute__((noinline)) void multiply_panel(const Step& step, T* cells, const T* constants, int left,
                                              const GroupCells<T> panel) {
  const MatrixView<T> out = view_of(cells, step.out);
  const auto a = view_of<const T>(step.a.constant ? constants : cells, step.a);
  const auto b = view_of<const T>(step.b.constant ? constants : cells, step.b);
  int begin = 0;
  int end = step.a.cols;
  if (step.operation == Operation::product) {
    if (step.b.lower) begin = left;
    for (int k = begin; k < end; ++k) panel.set(k, GroupLanes<T>::load(&b(k, left)));
  } else {
    if (step.b.lower) end = static_cast<int>(smaller(end, left + panel_width<T>));
    transfer_in_order(panel, b, left, end);
  }
  for (int i = step.out.lower ? left : 0; i < out.rows(); i += panel_outputs) {
    RegisterBlock<T> block;
    block.clear();
    block.add_columns(FourRows<T>(a, i, out.rows()).rows, 1, panel.data, begin,
                      step.a.lower ? smaller(end, i + panel_outputs) : end);
    MVNSIM_UNROLL
    for (int r = 0; r < panel_outputs; ++r) {
      T* const row = &out(smaller(i + r, out.rows() - 1), left);
      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors; ++v) Lanes<T>::store(block.sum[r][v], row + v * Lanes<T>::count);
    }
  }
  if (step.out.lower) clear_above(out, left);
}

/// Forward substitution: for i in [begin, end), x_i becomes (x_i - Σ_k l_ik·x_k)/l_ii, with k from `first` on.
/// With `Pivoting`, l is the panel's own transpose, and each l_ii is made on the way as the root of what is left there.
template <bool Pivoting, class T>
__attribute__((noinline)) void substitute(const MatrixView<const T> l, const GroupCells<T> panel, int first, int begin,
                                          int end) {
  using L = GroupLanes<T>;
  const int origin = Pivoting ? begin : 0;
  for (int i = begin; i < end; i += panel_outputs) {
    const FourRows<T> four(l, i - origin, end - origin);
    RegisterBlock<T> block;
    block.clear();
    block.add_columns(four.rows, four.step, panel.data, first, i);
    MVNSIM_UNROLL
    for (int r = 0; r < panel_outputs; ++r) {
      const int k = i + r;
      if (k >= end) break;
      auto x = L::sub(panel[k], typename L::Real{{block.sum[r][0], block.sum[r][1], block.sum[r][2]}});
      if (Pivoting) panel.set(k, x);
      const T diagonal = Pivoting ? OneLane<T>::sqrt(four.rows[r][k * four.step]) : four.rows[r][k * four.step];
      x = L::mul(x, L::real(1 / diagonal));
      panel.set(k, x);
      if (Pivoting) panel.from(k).data[k - begin] = diagonal;
      MVNSIM_UNROLL
      for (int below = r + 1; below < panel_outputs; ++below) {
        const auto factor = Lanes<T>::real(four.rows[below][k * four.step]);
        MVNSIM_UNROLL
        for (int v = 0; v < group_vectors; ++v)
          block.sum[below][v] = Lanes<T>::fma(factor, x.part[v], block.sum[below][v]);
      }
    }
  }
}

template <class T>
void invert_panel(const Step& step, T* cells, int left, const GroupCells<T> panel) {
  const MatrixView<T> out = view_of(cells, step.out);
  const int p = step.out.rows;
  for (int k = left; k < p; ++k) panel.set(k, GroupLanes<T>::real(0));
  for (int k = left; k < smaller(left + panel_width<T>, p); ++k) panel.from(k).data[k - left] = 1;
  substitute<false>(view_of<const T>(cells, step.a), panel, left, left, p);
  for (int k = left; k < p; ++k) GroupLanes<T>::store(panel[k], &out(k, left));
  clear_above(out, left);
}

/// Each panel of rows solves with all the rows before it.
template <class T>
void cholesky_large(const Step& step, T* cells, const GroupCells<T> panel) {
  const MatrixView<T> out = view_of(cells, step.out);
  const int p = step.out.rows;
  for (int top = 0; top < p; top += panel_width<T>) {
    const auto bottom = static_cast<int>(smaller(top + panel_width<T>, p));
    transfer_in_order(panel, view_of<const T>(cells, step.a), top, bottom);
    substitute<false, T>(out, panel, 0, 0, top);
    substitute<true, T>({panel.data, panel_width<T>, bottom, {1, panel_width<T>}}, panel, 0, top, bottom);
    transfer_in_order(panel, out, top, bottom);
    clear_above(out, top);
  }
}

/// Each lane makes one row. A single row is dealt out among them instead.
template <class T>
void fill_large(const Step& step, T* cells, Position where, Part part, T* scratch) {
  constexpr int width = 16 / sizeof(T);
  const Operand& out = step.out;
  const bool dealt = out.rows == 1;
  const auto piece = static_cast<int>(round_up(ceil_div(out.cols, unit_rows), width));
  for (int top = part.part * unit_rows; top < out.rows; top += part.parts * unit_rows) {
    const auto lanes = static_cast<int>(dealt ? ceil_div(out.cols, piece) : smaller(unit_rows, out.rows - top));
    const int length = dealt ? piece : out.length(top + lanes - 1);
    const Operand line{.id = 0, .rows = 1, .cols = length, .pitch = length + length % 2};
    const Groups<T> unit{scratch, line.pitch * group_rows<T>, static_cast<int>(ceil_div(lanes, group_rows<T>))};
    Counters counters;
    for (int lane = 0; lane < unit_rows; ++lane) {
      counters.set(lane, {where.seed, where.first, step.word + (dealt ? 0 : top + lane) * line_word_step},
                   dealt ? lane * piece / width : 0);
    }
    fill_lines(unit, line, counters, where.seed, 0);
    finish_lines(unit, line, law_of(step));
    if (dealt) {
      for (int j = 0; j < out.cols; ++j) cells[out.offset + j] = unit.at(j / piece, j % piece);
    } else {
      for (int g = 0; g < unit.count; ++g)
        transfer_in_order(unit[g], view_of(cells, out), top + g * panel_width<T>, length);
    }
  }
}

template <class T>
void large_step(const Step& step, T* cells, const T* constants, Position where, Part part, T* scratch) {
  const GroupCells<T> panel{scratch};
  if (makes_variates(step.operation)) {
    fill_large(step, cells, where, part, scratch);
  } else if (!is_cubic(step.operation)) {
    const Items<Cells<OwnLane<T>, 1>, Team> items{{cells}, {constants}, where, {part.part, part.parts, 0, 1}};
    run_step<false>(step, [&](const auto& run) MVNSIM_LAMBDA { run(items); });
  } else if (step.operation == Operation::cholesky) {
    if (part.part == 0) cholesky_large(step, cells, panel);
  } else {
    for (int left = part.part * panel_width<T>; left < step.out.cols; left += part.parts * panel_width<T>) {
      if (step.operation == Operation::invert) {
        invert_panel(step, cells, left, panel);
      } else {
        multiply_panel(step, cells, constants, left, panel);
      }
    }
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
