// Running sums of a few columns and of their products, with a chain of its own in each lane.
#pragma once

#include "kernels/common/partial_moments.hpp"
#include "kernels/cpu/vector/tile.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// A cell has `Width` lanes. The sums are a record of moments, and a tile has `count` adjacent cells for each column.
template <int Width>
class NarrowSums {
 public:
  MVNSIM_INLINE NarrowSums(int dim, double* record) : dim_(dim), record_(record) {}

  MVNSIM_INLINE void clear() const {
    for (Index i = 0; i < moment_record_size(dim_) * Width; i += L::count) L::store(L::real(0), record_ + i);
  }

  /// The tile's columns are `apart` values from each other.
  __attribute__((noinline)) void add(const double* tile, Index apart, int count) const {
    int top = 0;
    for (; top + 4 <= dim_; top += 4) add_rows<4>(tile, apart, count, top);
    if (dim_ - top == 3) add_rows<3>(tile, apart, count, top);
    if (dim_ - top == 2) add_rows<2>(tile, apart, count, top);
    if (dim_ - top == 1) add_rows<1>(tile, apart, count, top);
  }

 private:
  using L = Lanes<double>;

  template <int Height>
  MVNSIM_INLINE void add_rows(const double* tile, Index apart, int count, int top) const {
    // Eight or more chains keep the multipliers busy.
    constexpr int width = Height > 2 ? 2 : 4;
    for (int left = 0; left < top; left += width) add_block<Height, width, false>(tile, apart, count, top, left);
    add_block<Height, Height, true>(tile, apart, count, top, top);
  }

  template <int Height, int Cols, bool Diagonal>
  __attribute__((noinline)) void add_block(const double* tile, Index apart, int count, int top, int left) const {
    constexpr int entries = Height * Cols;
    constexpr auto is_wanted = [](int e) MVNSIM_LAMBDA { return !Diagonal || e % Cols <= e / Cols; };
    double* rows[Height];
    MVNSIM_UNROLL
    for (int i = 0; i < Height; ++i) rows[i] = record_ + scatter_index(dim_, top + i, left) * Width;
    double* const totals = record_ + top * Width;

    for (int lane = 0; lane < Width; lane += L::count) {
      L::Real products[entries];
      L::Real sums[Height];
      const auto each_sum = [&](auto move) MVNSIM_LAMBDA {
        MVNSIM_UNROLL
        for (int e = 0; e < entries; ++e) {
          if (is_wanted(e)) move(products[e], rows[e / Cols] + e % Cols * Width + lane);
          if (Diagonal && e < Height) move(sums[e], totals + e * Width + lane);
        }
      };
      each_sum([](L::Real& sum, const double* from) MVNSIM_LAMBDA { sum = L::load(from); });
      const double* a = tile + top * apart + lane;
      const double* b = tile + left * apart + lane;
#pragma GCC unroll 2
      for (int r = 0; r < count; ++r, a += Width, b += Width) {
        L::Real y[Cols];
        MVNSIM_UNROLL
        for (int j = 0; j < Cols; ++j) {
          if (!Diagonal) y[j] = L::load_once(b + j * apart);
        }
        MVNSIM_UNROLL
        for (int i = 0; i < Height; ++i) {
          const L::Real x = L::load_once(a + i * apart);
          if (Diagonal) sums[i] = L::add(sums[i], x);
          MVNSIM_UNROLL
          for (int j = 0; j < Cols; ++j) {
            // On the diagonal there are no registers left to keep the other columns in.
            if (Diagonal && j <= i) y[j] = j == i ? x : L::load(a + j * apart);
            if (is_wanted(i * Cols + j)) products[i * Cols + j] = L::fma(x, y[j], products[i * Cols + j]);
          }
        }
      }
      each_sum([](L::Real sum, double* to) MVNSIM_LAMBDA { L::store(sum, to); });
    }
  }

  int dim_;
  double* record_;
};

}  // namespace mvnsim::cpu::MVNSIM_ISA
