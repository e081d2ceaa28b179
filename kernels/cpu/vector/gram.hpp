// Sums of the columns of wide rows, and of their products. The rows lie in groups of columns, as cells of one row each,
// so nothing is transposed, and every sum is one chain over the rows of a call, which is then added to the total.
#pragma once

#include "kernels/common/partial_moments.hpp"
#include "kernels/cpu/vector/group_lanes.hpp"
#include "kernels/cpu/vector/product.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// The triangle as register blocks: for each group of columns, the rows from its diagonal down.
class Gram {
 public:
  static constexpr int width = GroupLanes<double>::count;

  /// `memory` holds gram_size() values.
  MVNSIM_INLINE Gram(int dim, double* memory) : dim_(dim), totals_{memory}, blocks_(memory + round_up(dim, width)) {}

  /// Columns after the last must hold numbers, but do not matter.
  __attribute__((noinline)) void add(const Groups<double> columns, int rows, LinePrefetcher upcoming = {}) {
    for (int g = 0; g < columns.count; ++g) {
      // Values less one origin all end in its bits, so the roundings of a long chain of them would add up.
      auto sum = GroupLanes<double>::real(0);
      for (int r = 0; r < rows; ++r) sum = GroupLanes<double>::add(sum, columns[g][r]);
      totals_.set(g, is_empty_ ? sum : GroupLanes<double>::add(totals_[g], sum));
    }
    const Index lines_per_block = ceil_div(Index{rows} * width, dim_);
    for (int band = 0; band < dim_; band += tuning::gram_band) {
      const int end = static_cast<int>(smaller(band + tuning::gram_band, dim_));
      double* strip = blocks_;
      for (int left = 0; left < end; strip += round_up(dim_ - left, panel_outputs) * width, left += width) {
        for (int top = left < band ? left + static_cast<int>(round_up(band - left, panel_outputs)) : left; top < end;
             top += panel_outputs) {
          for (Index line = 0; line < lines_per_block; ++line) upcoming.next_line();
          add_block(columns, rows, top, left, strip + Index{top - left} * width);
        }
      }
    }
    is_empty_ = false;
  }

  /// Writes the sums as a record of moments.
  void write(double* record) const {
    for (int j = 0; j < dim_; ++j) record[j] = totals_.data[j];
    const double* sums = blocks_;
    for (int left = 0; left < dim_; left += width) {
      for (int i = left; i < dim_; ++i) {
        const double* const from = sums + (i - left) * width;
        double* const to = record + scatter_index(dim_, i, left);
        if (i + 1 - left >= width) {
          GroupLanes<double>::store(GroupLanes<double>::load(from), to);
        } else {
          for (int j = 0; j <= i - left; ++j) to[j] = from[j];
        }
      }
      sums += round_up(dim_ - left, panel_outputs) * width;
    }
  }

 private:
  MVNSIM_INLINE void add_block(const Groups<double>& columns, int rows, int top, int left, double* sums) const {
    RegisterBlock<double> block;
    block.clear();
    for (int at = 0; at < panel_outputs * width; at += 8) __builtin_prefetch(sums + at, 1);
    // Four neighbours are in one group, unless vectors are very short.
    const double* const first = &columns.at(top, 0);
    const auto column = [&](int r) MVNSIM_LAMBDA {
      return width % panel_outputs == 0 ? first + r : &columns.at(static_cast<int>(smaller(top + r, dim_ - 1)), 0);
    };
    block.add_columns({column(0), column(1), column(2), column(3)}, width, columns[left / width].data, 0, rows);
    if (!is_empty_) {
      using L = Lanes<double>;
      block.for_each([&](auto& sum, int at) MVNSIM_LAMBDA { sum = L::add(L::load(sums + at), sum); });
    }
    block.store(sums);
  }

  int dim_;
  GroupCells<double> totals_;
  double* blocks_;
  bool is_empty_ = true;
};

/// Copies a row less an origin into one cell of the groups, with zeros after it.
template <class T>
MVNSIM_INLINE void spread_row(const Groups<double>& columns, int cell, const T* row, const double* origin, int dim) {
  using L = Lanes<double>;
  int j = 0;
  double* to = columns[0].from(cell).data;
  for (; j + Gram::width <= dim; j += Gram::width, to += columns.size) {
    MVNSIM_UNROLL
    for (int lane = 0; lane < Gram::width; lane += L::count) {
      if constexpr (sizeof(T) == 8) {
        L::store(L::sub(L::load(row + j + lane), L::load(origin + j + lane)), to + lane);
      } else {
        L::store(L::sub(L::load_floats(row + j + lane), L::load(origin + j + lane)), to + lane);
      }
    }
  }
  if (j == dim) return;
  GroupLanes<double>::store(GroupLanes<double>::real(0), to);
  for (; j < dim; ++j) *to++ = row[j] - origin[j];
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
