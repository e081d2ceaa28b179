// Products, Cholesky factors and inverses of small matrices, one in each lane. Every sum is one fma chain over
// ascending k, so any other blocking that keeps that order gives the same bits.
#pragma once

#include "kernels/common/lane.hpp"
#include "kernels/common/program.hpp"

namespace mvnsim {

/// Walks two rows or two columns of an operand, two entries at a time.
template <class Source, bool Columns>
class PairCursor {
 public:
  /// A last, odd row is read twice. A last, odd column has padding beside it.
  MVNSIM_INLINE PairCursor(const Source& source, const Operand& a, int first, int k)
      : source_(source.from(Columns ? a.row(k) + first : a.row(first) + k)),
        apart_(Columns ? a.stored_length(k) : (first + 1 < a.rows ? a.stored_length(first) : 0)),
        growth_(a.growth) {}

  [[nodiscard]] MVNSIM_INLINE auto at(int which, int k, int part) const {
    return source_.part(Columns ? k * apart_ + which : which * apart_ + k, part);
  }
  MVNSIM_INLINE void advance() {
    source_ = source_.from(Columns ? 2 * apart_ : 2);
    if (Columns) apart_ += growth_;
  }

 private:
  Source source_;
  int apart_;
  int growth_;
};

/// out = a·b if `Columns`, or else a·bᵀ, in blocks of 2 by 2.
template <bool Columns, class Cells, class A, class B>
MVNSIM_INLINE void multiply_small(const Cells& cells, const Operand out, const A& a_source, const Operand a,
                                  const B& b_source, const Operand b) {
  using L = typename Cells::Lane;
  for (int i = 0; i < out.rows; i += 2) {
    const int top = out.row(i);
    const int bottom = i + 1 < out.rows ? top + out.stored_length(i) : top;
    for (int j = 0; j < out.length(i); j += 2) {
      const int begin = Columns && b.lower ? j : 0;
      int end = a.lower && i + 2 < a.cols ? i + 2 : a.cols;
      if (!Columns && b.lower && j + 2 < end) end = j + 2;

      typename L::Real sum[4];
      MVNSIM_UNROLL
      for (auto& chain : sum) chain = splat<L>(0);
      PairCursor<A, false> x(a_source, a, i, begin);
      PairCursor<B, Columns> y(b_source, b, j, begin);
      const auto add = [&](int k) MVNSIM_LAMBDA {
        MVNSIM_UNROLL
        for (int v = 0; v < L::parts; ++v) {
          const typename L::Part::Real left[2] = {x.at(0, k, v), x.at(1, k, v)};
          const typename L::Part::Real right[2] = {y.at(0, k, v), y.at(1, k, v)};
          MVNSIM_UNROLL
          for (int e = 0; e < 4; ++e) L::part(sum[e], v) = L::Part::fma(left[e / 2], right[e % 2], L::part(sum[e], v));
        }
      };
      int k = begin;
      for (; k + 2 <= end; k += 2, x.advance(), y.advance()) {
        add(0);
        add(1);
      }
      if (k < end) add(0);
      MVNSIM_UNROLL
      for (int e = 0; e < 4; ++e) cells.set((e < 2 ? top : bottom) + j + e % 2, sum[e]);
    }
  }
}

/// Column by column, so that the chains below a pivot are independent. It reads a's lower triangle.
template <class Cells>
MVNSIM_INLINE void cholesky_small(const Cells& cells, const Operand out, const Operand a) {
  using L = typename Cells::Lane;
  for (int j = 0; j < out.rows; ++j) {
    const Cells pivot_row = cells.from(out.row(j));
    const auto rest = [&](int i) MVNSIM_LAMBDA {
      const Cells row = cells.from(out.row(i));
      auto sum = splat<L>(0);
      for (int k = 0; k < j; ++k) sum = L::fma(row[k], pivot_row[k], sum);
      return L::sub(cells[a.row(i) + j], sum);
    };
    const auto pivot = L::sqrt(rest(j));
    pivot_row.set(j, pivot);
    const auto inverse = L::div(splat<L>(1), pivot);
    for (int i = j + 1; i < out.rows; ++i) cells.set(out.row(i) + j, L::mul(rest(i), inverse));
  }
}

template <class Cells>
MVNSIM_INLINE void invert_small(const Cells& cells, const Operand out, const Operand a) {
  using L = typename Cells::Lane;
  for (int i = 0; i < out.rows; ++i) {
    const Cells row = cells.from(a.row(i));
    const auto inverse = L::div(splat<L>(1), row[i]);
    for (int j = 0; j < i; ++j) {
      auto sum = splat<L>(0);
      for (int k = j, at = out.row(j) + j; k < i; at += out.stored_length(k), ++k) sum = L::fma(row[k], cells[at], sum);
      cells.set(out.row(i) + j, L::mul(L::sub(splat<L>(0), sum), inverse));
    }
    cells.set(out.row(i) + i, inverse);
  }
}

}  // namespace mvnsim
