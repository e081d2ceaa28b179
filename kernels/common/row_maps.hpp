// Functors on whole rows, from which the distributions without a dense factor of their own are put together.
#pragma once

#include <cmath>

#include "kernels/common/arithmetic.hpp"
#include "kernels/common/lane.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// Which member of a batch a tile's row belongs to. Without a batch it is always the first.
struct Membership {
  Index members = 1;
  Index run = 1;  ///< How many rows in a row have the same member.
  Index first = 0;

  [[nodiscard]] MVNSIM_INLINE Index of(Index row) const { return members == 1 ? 0 : (first + row) / run % members; }
};

/// Converts rows, as from·factor/divisor + offset kept within bounds. What is null is left out.
template <class From, class To>
struct AdjustRows {
  MatrixView<const From> from;
  MatrixView<To> to;
  double factor = 1;
  const double* divisors = nullptr;  ///< For each row; the others for each column.
  const double* offsets = nullptr;
  const double* lower = nullptr;
  const double* upper = nullptr;
  /// With a batch, `from` is a part of the rows that take the members in turn, and `to` has each member's together.
  Membership batch{};
  /// A call takes every so many columns, so that a card's neighbouring threads take neighbouring values.
  Index column_step = 1;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return from.rows() * column_step; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return ceil_div(from.cols(), 2 * column_step); }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index row = column_step == 1 ? i : i / column_step;
    const Index target = batch.members == 1
                             ? batch.first + row
                             : batch.of(row) * (to.rows() / batch.members) + (batch.first + row) / batch.members;
    const double scale = divisors != nullptr ? factor / divisors[row] : factor;
    for (Index j = i - row * column_step; j < from.cols(); j += column_step) {
      double x = from(row, j);
      if (divisors == nullptr || x != 0) x *= scale;
      if (offsets != nullptr) x += offsets[j];
      if (lower != nullptr) x = x < lower[j] ? lower[j] : x > upper[j] ? upper[j] : x;
      to(target, j) = static_cast<To>(x);
    }
  }
};

/// A lane map with the places of each row: out = after·(before·in + sign·(terms - centre)·matrix) + offset. What is
/// null is left out. `before` and `after` have an entry for each column. Each member has its own matrix, centre and
/// offset.
struct AddTerms {
  Index dim;
  Index depth;
  const double* matrix;  ///< A line of `dim` for each term.
  const double* terms;
  double* out;
  const double* in = nullptr;
  const double* before = nullptr;
  const double* after = nullptr;
  const double* centre = nullptr;
  const double* offset = nullptr;
  double sign = 1;
  Membership batch{};

  [[nodiscard]] MVNSIM_INLINE Index width() const { return dim; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return 2 * depth + 16; }

  template <class L>
  MVNSIM_INLINE void run(Index row, Index first) const {
    const Index member = batch.of(row);
    const double* const lines = matrix + member * depth * dim + first;
    auto sum = in != nullptr ? L::load(in + row * dim + first) : L::real(0);
    if (before != nullptr) sum = L::mul(sum, L::load(before + first));
    for (Index k = 0; k < depth; ++k) {
      const double term = terms[row * depth + k] - (centre != nullptr ? centre[member * depth + k] : 0);
      sum = L::fma(L::real(sign * term), L::load(lines + k * dim), sum);
    }
    if (after != nullptr) sum = L::mul(sum, L::load(after + first));
    if (offset != nullptr) sum = L::add(sum, L::load(offset + member * dim + first));
    L::store(sum, out + row * dim + first);
  }
};

/// Sums each segment of each row: its values, their squares, or their products with each row of a matrix.
struct SumRows {
  enum class Of { values, squares, products };
  static constexpr Index segment = 1024;

  Of what;
  MatrixView<const double> rows;  ///< Contiguous, like the others.
  double* out;                    ///< By row, then by the matrix's row, then by segment.
  const double* matrix = nullptr;
  Index outputs = 1;
  const double* plus = nullptr;  ///< Added to the first segment of each sum.

  [[nodiscard]] MVNSIM_INLINE Index segments() const { return larger(ceil_div(rows.cols(), segment), 1); }
  [[nodiscard]] MVNSIM_INLINE Index count() const { return rows.rows() * outputs * segments(); }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return smaller(rows.cols(), segment) / 4 + 1; }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index sum = rows.cols() <= segment ? i : i / segments();
    const Index begin = (i - sum * segments()) * segment;
    const Index row = outputs == 1 ? sum : sum / outputs;
    const Index length = smaller(segment, rows.cols() - begin);
    const double* const a = rows.data() + row * rows.cols() + begin;
    const double* const b = what == Of::products ? matrix + (sum - row * outputs) * rows.cols() + begin : a;
    const double total = what == Of::values ? add_up(length, [&](Index j) MVNSIM_LAMBDA { return a[j]; })
                                            : add_up(length, [&](Index j) MVNSIM_LAMBDA { return a[j] * b[j]; });
    out[i] = plus != nullptr && begin == 0 ? total + plus[sum] : total;
  }

 private:
  template <class Term>
  static MVNSIM_INLINE double add_up(Index length, Term term) {
    double sums[8] = {};
    Index j = 0;
    for (; j + 8 <= length; j += 8) {
      MVNSIM_UNROLL
      for (int k = 0; k < 8; ++k) sums[k] += term(j + k);
    }
    for (; j < length; ++j) sums[0] += term(j);
    return ((sums[0] + sums[2]) + (sums[4] + sums[6])) + ((sums[1] + sums[3]) + (sums[5] + sums[7]));
  }
};

/// Writes scale·q + offset for each point, where q is its squared distance: NaN if the point has one, and otherwise
/// infinite if it is not finite or the point breaches the support.
template <class Real>
struct ConcludeDensities {
  MatrixView<const Real> points;
  const double* squares;
  VectorView<Real> out;
  double scale;
  const double* offsets;  ///< For each member, or null.
  Membership batch{};
  const double* breaches = nullptr;
  double allowed_breach = 0;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return points.rows(); }
  [[nodiscard]] static MVNSIM_INLINE Index cost() { return 1; }
  MVNSIM_INLINE void operator()(Index row) const {
    double q = squares[row];
    if (!(q < INFINITY) || (breaches != nullptr && !(breaches[row] <= allowed_breach))) {
      q = INFINITY;
      for (Index j = 0; j < points.cols(); ++j) q = is_nan(points(row, j)) ? points(row, j) : q;
    }
    out[row] = static_cast<Real>(scale * q + (offsets != nullptr ? offsets[batch.of(row)] : 0));
  }
};

/// Replaces each squared distance by Student's log-density.
template <class Real>
struct StudentDensities {
  VectorView<Real> values;
  double df;
  double power;
  double log_peak;
  // For points so far out that the squared distance overflows. Without a whitener they count as off the support.
  MatrixView<const Real> points;
  const double* mean;
  const double* whitener;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return values.size(); }
  [[nodiscard]] static MVNSIM_INLINE Index cost() { return 6; }
  MVNSIM_INLINE void operator()(Index i) const {
    const double q = values[i];
    const double fall =
        !(q / df == INFINITY) ? log1p(q / df) : (q < INFINITY ? log(q) : log_of_overflowed(i)) - log(df);
    values[i] = static_cast<Real>(log_peak - power * fall);
  }

 private:
  [[nodiscard]] MVNSIM_INLINE double log_of_overflowed(Index row) const {
    const Index p = points.cols();
    double unit = 0;
    for (Index j = 0; j < p; ++j) unit = fmax(unit, fabs(points(row, j) - mean[j]));
    if (whitener == nullptr || unit == INFINITY) return INFINITY;
    double squares = 0;
    for (Index i = 0; i < p; ++i) {
      double sum = 0;
      for (Index j = 0; j < p; ++j) sum += whitener[i * p + j] * ((points(row, j) - mean[j]) / unit);
      squares += sum * sum;
    }
    return log(squares) + 2 * log(unit);
  }
};

/// Each row of `to` is the sum of as many rows of `from`, a power of two up to `most`, along the binary tree. If it has
/// twice the columns, the sums of the squares follow.
template <class Real>
struct SumGroups {
  static constexpr int most = 16;

  MatrixView<const Real> from;
  MatrixView<double> to;
  Index column_step;  ///< As in AddRows.

  [[nodiscard]] MVNSIM_INLINE Index count() const { return to.rows() * column_step; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return to.cols() / column_step; }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index row = column_step == 1 ? i : i / column_step;
    if (from.rows() >= most) {
      sum_columns(row, i - row * column_step, most);
    } else {
      sum_columns(row, i - row * column_step, static_cast<int>(from.rows()));
    }
  }

 private:
  MVNSIM_INLINE void sum_columns(Index row, Index first, int group) const {
    for (Index j = first; j < from.cols(); j += column_step) {
      to(row, j) = sum<most, false>(&from(row * group, j), group);
      if (to.cols() > from.cols()) to(row, from.cols() + j) = sum<most, true>(&from(row * group, j), group);
    }
  }

  template <int Size, bool Squares>
  MVNSIM_INLINE double sum(const Real* values, int group) const {
    if constexpr (Size == 1) {
      const double x = *values;
      return Squares ? x * x : x;
    } else {
      const double left = sum<Size / 2, Squares>(values, group);
      return group < Size ? left : left + sum<Size / 2, Squares>(values + Size / 2 * from.strides().row, group);
    }
  }
};

}  // namespace mvnsim
