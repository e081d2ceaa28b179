// A matrix times a tile, plus an offset, written out as rows.
#pragma once

#include "kernels/cpu/vector/few_rows.hpp"
#include "kernels/cpu/vector/product.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// The factor's mean is the offset.
template <class T>
__attribute__((noinline)) void transform(const PackedFactor<T> factor, const Tile<T> tile, Index groups, T* to,
                                         Index pitch) {
  using L = Lanes<T>;
  multiply_tile(factor, tile, groups,
                [&](Index g, Index first_output, RegisterBlock<T>& block) __attribute__((always_inline)) {
                  MVNSIM_UNROLL
                  for (int i = 0; i < panel_outputs; ++i) {
                    const auto mean = L::real(factor.mean[first_output + i]);
                    MVNSIM_UNROLL
                    for (auto& sum : block.sum[i]) sum = L::add(sum, mean);
                  }
                  block.transpose_out(to + g * group_rows<T> * pitch + first_output, pitch);
                });
}

template <class T>
void affine(const PackedFactor<T>& factor, const T* offset, MatrixView<const T> in, MatrixView<T> out, T* scratch) {
  if (const FewRows<T> few(factor, in.rows(), scratch); few.count > 0) {
    few.load(in);
    few.multiply();
    few.store(out, offset);
    in = in.rows(0, few.first);
  }
  const Tile<T> tile(factor.layout, scratch);
  for (Index first = 0; first < in.rows(); first += tile.rows) {
    const MatrixView<T> rows = out.rows(first, smaller(first + tile.rows, in.rows()));
    load_tile(tile, in.rows(first, first + rows.rows()), factor.mean);
    const auto write = [&](T* to, Index pitch) {
      transform({factor.layout, factor.panels, offset}, tile, ceil_div(rows.rows(), group_rows<T>), to, pitch);
    };
    if (out.cols() >= panel_outputs) {
      write_tile(tile, rows, write);
      continue;
    }
    write(tile.staging, panel_outputs);
    for (Index j = 0; j < rows.cols(); ++j) {
      for (Index i = 0; i < rows.rows(); ++i) rows(i, j) = tile.staging[i * panel_outputs + j];
    }
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
