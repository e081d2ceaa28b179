// Draws: normals, product, mean and transposition, all on one tile in cache.
#pragma once

#include "kernels/cpu/vector/affine.hpp"
#include "kernels/cpu/vector/normals.hpp"
#include "kernels/cpu/vector/small_factor.hpp"
#include "mvnsim/random/normals.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <int P, class T>
__attribute__((noinline)) void transform_small(Columns<P> /*p*/, const PackedFactor<T>& packed, const Tile<T> tile,
                                               Index groups, T* to, Index pitch) {
  using L = Lanes<T>;
  const SmallFactor<T, P> factor(packed);
  for (Index g = 0; g < groups; ++g) {
    for (int v = 0; v < group_vectors; ++v, to += L::count * pitch) {
      typename L::Real z[P];
      MVNSIM_UNROLL
      for (int j = 0; j < P; ++j) z[j] = L::load(tile.group(g) + j * group_rows<T> + v * L::count);
      typename L::Real x[P];
      factor.multiply(x, z);
      MVNSIM_UNROLL
      for (int i = 0; i < P; ++i) x[i] = L::add(x[i], factor.mean[i]);
      factor.store_rows(x, to, pitch);
    }
  }
}

template <class T>
void draws(const PackedFactor<T>& factor, MatrixView<T> out, Position where, T* scratch) {
  const Tile<T> tile(factor.layout, scratch);
  const Index p = out.cols();
  if (const FewRows<T> few(factor, out.rows(), scratch); few.count > 0) {
    for (Index row = 0; row < few.count; ++row) {
      random::row_normals(few.in(row), p, where.seed, where.first + few.first + row);
    }
    few.multiply();
    few.store(out, factor.mean);
    out = out.rows(0, few.first);
  }
  for (Index first = 0; first < out.rows(); first += tile.rows) {
    const MatrixView<T> rows = out.rows(first, smaller(first + tile.rows, out.rows()));
    const Index groups = ceil_div(rows.rows(), group_rows<T>);
    fill_normals(tile, groups, p, {where.seed, where.first + first}, Prefetcher<true>(rows, 0));
    write_tile(tile, rows, [&](T* to, Index pitch) {
      if (!if_small<tuning::small_draw_columns>(
              factor.layout, [&](auto columns) { transform_small(columns, factor, tile, groups, to, pitch); })) {
        transform(factor, tile, groups, to, pitch);
      }
    });
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
