// The arithmetic of a program's steps, for the items in one lane type. Back ends make the variates themselves, and for
// large matrices also the products, factors and inverses.
#pragma once

#include <cmath>

#include "kernels/common/chi.hpp"
#include "kernels/common/program.hpp"
#include "kernels/common/triangles.hpp"

namespace mvnsim {

/// Cell c of the lanes' items starts at data + c·Pitch.
template <class L, int Pitch>
struct Cells {
  using Lane = L;
  typename L::Scalar* data;

  MVNSIM_INLINE typename L::Real operator[](int cell) const { return L::load(data + cell * Pitch); }
  [[nodiscard]] MVNSIM_INLINE auto part(int cell, int v) const {
    return L::Part::load_once(data + cell * Pitch + v * L::Part::count);
  }
  MVNSIM_INLINE void set(int cell, typename L::Real value) const { L::store(value, data + cell * Pitch); }
  [[nodiscard]] MVNSIM_INLINE Cells from(int cell) const { return {data + cell * Pitch}; }
};

template <class L>
struct Constants {
  const typename L::Scalar* data;

  MVNSIM_INLINE typename L::Real operator[](int cell) const { return L::real(data[cell]); }
  [[nodiscard]] MVNSIM_INLINE auto part(int cell, int /*v*/) const { return L::Part::real(data[cell]); }
  [[nodiscard]] MVNSIM_INLINE Constants from(int cell) const { return {data + cell}; }
};

/// A thread that does all of a step for its items.
struct Alone {
  static constexpr int row = 0;
  static constexpr int rows = 1;
  static constexpr int col = 0;
  static constexpr int cols = 1;
};

/// A thread's place among rows by cols threads that share one item.
struct Team {
  int row;
  int rows;
  int col;
  int cols;
};

template <class CellsType, class Share = Alone>
struct Items {
  using Lane = typename CellsType::Lane;
  using T = typename Lane::Scalar;

  CellsType cells;
  Constants<Lane> constants;
  Position where;  ///< Of the first lane.
  Share share{};

  /// Calls visit(i) on this thread's share of [0, count).
  template <class Visit>
  MVNSIM_INLINE void each(int count, Visit visit) const {
    for (int i = share.row * share.cols + share.col; i < count; i += share.rows * share.cols) visit(i);
  }

  /// Calls use(the cells or the constants, whichever hold the operand).
  template <class Use>
  MVNSIM_INLINE void with_source(const Operand& operand, Use use) const {
    if (operand.constant) {
      use(constants);
    } else {
      use(cells);
    }
  }
};

namespace steps {

/// Row i of the constant c holds the ChiConstants of diagonal entry i, and a has the thresholds of the first attempts.
/// The entries of shape below 1, of which there are at most two, take their -2 ln u from b: the smaller shape entry 0.
/// Columns from `parameter` on become zero.
template <class Items>
MVNSIM_INLINE void bartlett(const Step& step, const Items& items) {
  using L = typename Items::Lane;
  using T = typename Items::T;
  const auto rank = static_cast<int>(step.parameter);
  items.each(step.out.rows, [&](int i) MVNSIM_LAMBDA {
    const auto row = items.cells.from(step.out.row(i));
    if (i >= rank) {
      for (int j = rank; j <= i; ++j) row.set(j, splat<L>(0));
      return;
    }
    const T* const given = items.constants.from(step.c.row(i)).data;
    const ChiConstants<T> constants{given[0], given[1], given[2]};
    const auto chi = attempt_chi<L>(constants, row[i], items.cells[step.a.offset + i]);
    row.set(i, chi);
    if (L::any_nan(chi)) {
      T* const lanes = row.from(i).data;
      MVNSIM_ROLLED
      for (int lane = 0; lane < L::count; ++lane) {
        if (!is_nan(lanes[lane])) continue;
        lanes[lane] =
            retry_chi(constants, {items.where.seed, items.where.first + lane, step.word + i * line_word_step});
      }
    }
    if (constants.lowering < 0) {
      row.set(i, lower_chi<L>(constants, row[i], items.cells[step.b.offset + static_cast<int>(given[3])]));
    }
  });
}

template <class Items>
MVNSIM_INLINE void combine(const Step& step, const Items& items) {
  using L = typename Items::Lane;
  const auto factor = splat<L>(step.parameter);
  const bool has_term = step.b.exists();
  items.with_source(step.b, [&](const auto& source) MVNSIM_LAMBDA {
    for (int i = items.share.row; i < step.out.rows; i += items.share.rows) {
      const auto to = items.cells.from(step.out.row(i));
      const auto x = items.cells.from(step.a.row(step.a.rows > 1 ? i : 0));
      const auto y = source.from(step.b.row(i));
      const int length = step.out.length(i);
      for (int j = items.share.col; j < length; j += items.share.cols) {
        to.set(j, L::fma(factor, x[j], has_term ? y[j] : splat<L>(0)));
      }
    }
  });
}

/// The whole square of S = (b - aᵀa/n)/(n - 1), for rows that were measured from near their mean. A variable whose
/// scatter is at most c times its sum of squares is constant but for rounding, and gets exact zeros.
template <class Items>
MVNSIM_INLINE void covariance(const Step& step, const Items& items) {
  using L = typename Items::Lane;
  const auto& cells = items.cells;
  const auto sums = cells.from(step.a.offset);
  const auto minus_share = splat<L>(-1 / step.parameter);
  const auto divisor = splat<L>(1 / (step.parameter - 1));
  const auto noise = items.constants[step.c.offset];
  const auto scatter = [&](int i, int j) MVNSIM_LAMBDA {
    return L::fma(L::mul(sums[i], minus_share), sums[j], cells[step.b.row(i) + j]);
  };
  const auto unless_constant = [&](int i, typename L::Real value) MVNSIM_LAMBDA {
    return L::if_less(scatter(i, i), L::mul(noise, cells[step.b.row(i) + i]), splat<L>(0), value);
  };
  for (int i = items.share.row; i < step.out.rows; i += items.share.rows) {
    const auto weight = unless_constant(i, splat<L>(1));
    for (int j = items.share.col; j <= i; j += items.share.cols) {
      const auto value = L::mul(unless_constant(j, L::mul(weight, scatter(i, j))), divisor);
      cells.set(step.out.row(i) + j, value);
      cells.set(step.out.row(j) + i, value);
    }
  }
}

template <class Items>
MVNSIM_INLINE void screen(const Step& step, const Items& items) {
  using L = typename Items::Lane;
  items.each(step.out.cols, [&](int j) MVNSIM_LAMBDA {
    items.cells.set(step.out.offset + j, L::if_less(items.cells[step.b.offset], splat<L>(step.parameter),
                                                    items.cells[step.a.offset + j], items.constants[step.c.offset]));
  });
}

template <class Cells>
MVNSIM_INLINE auto log_of_positive(const Cells& row, int i) {
  using L = typename Cells::Lane;
  const auto x = row[i];
  typename L::Real logarithm[1] = {x};
  random::minus_two_log<L>(logarithm);
  const auto nan = splat<L>(NAN);
  const auto value = L::if_less(x, splat<L>(INFINITY), L::mul(logarithm[0], splat<L>(-0.5)), nan);
  return L::if_less(splat<L>(0), x, value, nan);
}

template <class Cells>
MVNSIM_INLINE auto asymmetry(const Cells& cells, const Operand& a, int i, double epsilon) {
  using L = typename Cells::Lane;
  const auto scale = L::div(splat<L>(1 / epsilon), cells[a.row(i) + i]);
  auto squares = splat<L>(0);
  auto verdict = splat<L>(0);
  for (int j = 0; j <= i; ++j) {
    const auto below = cells[a.row(i) + j];
    const auto above = cells[a.row(j) + i];
    const auto gap = L::sub(below, above);
    squares = L::fma(below, below, L::fma(above, above, squares));
    verdict = L::if_less(cells[a.row(j) + j], L::mul(L::mul(gap, scale), gap), splat<L>(INFINITY), verdict);
  }
  return L::if_less(splat<L>(-1), squares, verdict, splat<L>(NAN));
}

template <class Items>
MVNSIM_INLINE void sum_rows(const Step& step, const Items& items) {
  using L = typename Items::Lane;
  const Operation kind = step.operation;
  items.each(step.a.rows, [&](int i) MVNSIM_LAMBDA {
    const auto row = items.cells.from(step.a.row(i));
    const int length = step.a.length(i);
    auto sum = splat<L>(0);
    if (kind == Operation::sum) {
      for (int j = 0; j < length; ++j) sum = L::add(sum, row[j]);
    } else if (kind == Operation::weighted_squares) {
      for (int j = 0; j < length; ++j) sum = L::fma(L::mul(row[j], items.cells[step.b.row(j) + j]), row[j], sum);
    } else if (kind == Operation::log_diagonal) {
      sum = log_of_positive(row, i);
    } else if (kind == Operation::asymmetry) {
      sum = asymmetry(items.cells, step.a, i, step.parameter);
    } else {
      for (int j = 0; j < length - 1; ++j) sum = L::fma(row[j], row[j], sum);
      if (kind == Operation::symmetric_squares) sum = L::add(sum, sum);
      sum = L::fma(row[length - 1], row[length - 1], sum);
      if (kind == Operation::norm) sum = L::sqrt(sum);
    }
    items.cells.set(step.out.offset + i, sum);
  });
}

template <class Items>
MVNSIM_INLINE void multiply(const Step& step, const Items& items) {
  const auto& cells = items.cells;
  const auto run = [&](const auto& a, const auto& b) MVNSIM_LAMBDA {
    if (step.operation == Operation::product) {
      multiply_small<true>(cells, step.out, a, step.a, b, step.b);
    } else {
      multiply_small<false>(cells, step.out, a, step.a, b, step.b);
    }
  };
  if (step.b.constant) return run(cells, items.constants);
  items.with_source(step.a, [&](const auto& a) MVNSIM_LAMBDA { run(a, cells); });
}

/// Products read the zeros that are stored after a triangle's diagonal, so every step that makes one must end in this.
template <class Items>
MVNSIM_INLINE void clear_upper(const Operand& a, const Items& items) {
  if (!a.lower) return;
  const int apart = a.growth > 0 ? 2 : 1;
  for (int i = items.share.row * apart; i < a.rows; i += items.share.rows * apart) {
    const auto row = items.cells.from(a.row(i));
    const int end = a.stored_length(i);
    for (int j = i + 1 + items.share.col; j < end; j += items.share.cols) row.set(j, splat<typename Items::Lane>(0));
  }
}

}  // namespace steps

MVNSIM_INLINE Law law_of(const Step& step) {
  return {step.operation == Operation::normals ? Family::normal : Family::exponential};
}

/// Any step but one that makes variates. `batch(run)` calls run(items) on all its Items, so that the choice among the
/// operations is made once for them all.
template <bool WithCubic, class Batch>
MVNSIM_INLINE void run_step(const Step& step, const Batch& batch) {
  const Operation operation = step.operation;
  if (is_cubic(operation)) {
    if constexpr (WithCubic) {
      if (operation == Operation::cholesky) {
        batch([&](const auto& items) MVNSIM_LAMBDA { cholesky_small(items.cells, step.out, step.a); });
      } else if (operation == Operation::invert) {
        batch([&](const auto& items) MVNSIM_LAMBDA { invert_small(items.cells, step.out, step.a); });
      } else {
        batch([&](const auto& items) MVNSIM_LAMBDA { steps::multiply(step, items); });
      }
    }
  } else if (operation == Operation::bartlett) {
    batch([&](const auto& items) MVNSIM_LAMBDA { steps::bartlett(step, items); });
  } else if (operation == Operation::combine) {
    batch([&](const auto& items) MVNSIM_LAMBDA { steps::combine(step, items); });
  } else if (operation == Operation::covariance) {
    batch([&](const auto& items) MVNSIM_LAMBDA { steps::covariance(step, items); });
  } else if (operation == Operation::screen) {
    batch([&](const auto& items) MVNSIM_LAMBDA { steps::screen(step, items); });
  } else if (!makes_variates(operation)) {
    batch([&](const auto& items) MVNSIM_LAMBDA { steps::sum_rows(step, items); });
  }
  if (step.out.lower) batch([&](const auto& items) MVNSIM_LAMBDA { steps::clear_upper(step.out, items); });
}

}  // namespace mvnsim
