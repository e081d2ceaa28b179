// A factor times a tile. Every output is one fma chain over ascending columns, whatever the blocking.
#pragma once

#include "kernels/cpu/vector/tile.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// Four outputs of one group.
template <class T>
struct RegisterBlock {
  using L = Lanes<T>;
  typename L::Real sum[panel_outputs][group_vectors];

  template <class Function>
  MVNSIM_INLINE void for_each(Function function) {
    MVNSIM_UNROLL
    for (int i = 0; i < panel_outputs; ++i) {
      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors; ++v) function(sum[i][v], (i * group_vectors + v) * L::count);
    }
  }
  MVNSIM_INLINE void clear() {
    for_each([](auto& s, int /*at*/) { s = L::real(0); });
  }
  MVNSIM_INLINE void load(const T* from) {
    for_each([&](auto& s, int at) { s = L::load(from + at); });
  }
  MVNSIM_INLINE void store(T* to) {
    for_each([&](auto& s, int at) { L::store(s, to + at); });
  }

  /// Adds column k to outputs `first_output` and later.
  MVNSIM_INLINE void add_column(const T* panel, const T* group, Index k, int first_output = 0) {
    typename L::Real x[group_vectors];
    MVNSIM_UNROLL
    for (int v = 0; v < group_vectors; ++v) x[v] = L::load(group + k * group_rows<T> + v * L::count);
    MVNSIM_UNROLL
    for (int i = first_output; i < panel_outputs; ++i) {
      const auto a = L::real(panel[k * panel_outputs + i]);
      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors; ++v) sum[i][v] = L::fma(a, x[v], sum[i][v]);
    }
  }

  MVNSIM_INLINE void add_columns(const T* panel, const T* group, Index begin, Index end) {
#pragma GCC unroll 4
    for (Index k = begin; k < end; ++k) add_column(panel, group, k);
  }

  /// The same for four rows of an unpacked matrix, whose columns are `step` apart.
  MVNSIM_INLINE void add_columns(const T* const (&rows)[panel_outputs], Index step, const T* group, Index begin,
                                 Index end) {
#pragma GCC unroll 4
    for (Index k = begin; k < end; ++k) {
      const T column[panel_outputs] = {rows[0][k * step], rows[1][k * step], rows[2][k * step], rows[3][k * step]};
      add_column(column, group + k * group_rows<T>, 0);
    }
  }

  MVNSIM_INLINE void add_triangle(const T* panel, const T* group, Index diagonal) {
    MVNSIM_UNROLL
    for (int k = 0; k < panel_outputs; ++k) add_column(panel, group, diagonal + k, k);
  }

  /// Writes the outputs as four adjacent columns of the group's rows.
  MVNSIM_INLINE void transpose_out(T* to, Index pitch) {
    MVNSIM_UNROLL
    for (int v = 0; v < group_vectors; ++v) {
      typename L::Real c[panel_outputs] = {sum[0][v], sum[1][v], sum[2][v], sum[3][v]};
      L::store_columns(c, to + v * L::count * pitch, pitch);
    }
  }
};

/// Adds columns [begin, end) of panels [first_panel, end_panel) to the tile's stored sums.
template <class T>
__attribute__((noinline)) void add_block(const PackedFactor<T>& factor, const Tile<T>& tile, Index groups,
                                         Index first_panel, Index end_panel, Index begin, Index end) {
  for (Index g = 0; g < groups; ++g) {
    T* sums = tile.sums + g * tuning::block_depth * group_rows<T>;
    for (Index panel = first_panel; panel < end_panel; ++panel, sums += panel_outputs * group_rows<T>) {
      RegisterBlock<T> block;
      if (begin == 0) {
        block.clear();
      } else {
        block.load(sums);
      }
      block.add_columns(factor.panels + factor.layout.offset(panel), tile.group(g), begin, end);
      block.store(sums);
    }
  }
}

/// Calls finish(group, first_output, block) for each register block, by ascending outputs within a group.
/// A triangular factor has four or more columns.
template <class T, class Finish>
MVNSIM_INLINE void multiply_tile(const PackedFactor<T>& factor, const Tile<T>& tile, Index groups, Finish finish) {
  const PanelLayout layout = factor.layout;
  for (Index first_panel = 0; first_panel < layout.panels(); first_panel += tuning::block_panels) {
    const Index end_panel = smaller(first_panel + tuning::block_panels, layout.panels());
    const Index last_block = layout.triangular ? layout.first_row(first_panel)
                                               : (layout.cols - 1) / tuning::block_depth * tuning::block_depth;
    for (Index k = 0; k < last_block; k += tuning::block_depth) {
      add_block(factor, tile, groups, first_panel, end_panel, k, smaller(k + tuning::block_depth, last_block));
    }
    for (Index g = 0; g < groups; ++g) {
      const T* group = tile.group(g);
      const T* sums = tile.sums + g * tuning::block_depth * group_rows<T>;
      const T* values = factor.panels + layout.offset(first_panel);
      for (Index panel = first_panel; panel < end_panel; ++panel, sums += panel_outputs * group_rows<T>) {
        const Index first_output = layout.first_row(panel);
        RegisterBlock<T> block;
        if (last_block == 0) {
          block.clear();
        } else {
          block.load(sums);
        }
        block.add_columns(values, group, last_block, layout.triangular ? first_output : layout.cols);
        if (layout.triangular) block.add_triangle(values, group, first_output);
        values += layout.depth(panel) * panel_outputs;
        finish(g, first_output, block);
      }
    }
  }
}

/// Runs write(to, pitch), which fills whole groups of rows, directly on `out` if it can and through staging if not.
template <class T, class Write>
MVNSIM_INLINE void write_tile(const Tile<T>& tile, const MatrixView<T>& out, Write write) {
  const bool direct = has_vector_layout(out) && out.rows() % group_rows<T> == 0;
  const Index p = out.cols();
  write(direct ? out.data() : tile.staging, direct ? out.strides().row : p);
  if (direct) return;
  if (out.has_packed_rows()) {
    for (Index i = 0; i < out.rows(); ++i) {
      for (Index j = 0; j < p; ++j) (&out(i, 0))[j] = tile.staging[i * p + j];
    }
  } else {
    for (Index j = 0; j < p; ++j) {
      for (Index i = 0; i < out.rows(); ++i) out(i, j) = tile.staging[i * p + j];
    }
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
