// A program's steps on a card: all in one kernel with an item for each thread, or one by one on large items.
#pragma once

#include <type_traits>

#include "kernels/common/steps.hpp"
#include "kernels/cuda/launch.hpp"

namespace mvnsim::cuda {

/// The cell of each value of a record, in device memory.
struct CellTable {
  const int* cells;
  int size;
};

/// Copies to the cell if the value is const, and otherwise from it.
template <class Value, class Real>
MVNSIM_DEVICE void exchange(Value& value, Real& cell) {
  if constexpr (std::is_const_v<Value>) {
    cell = static_cast<Real>(value);
  } else {
    value = static_cast<Value>(cell);
  }
}

template <class Items>
MVNSIM_DEVICE void make_variates(const Step& step, const Items& items) {
  using T = typename Items::T;
  const Law law = law_of(step);
  for (int i = items.share.row; i < step.out.rows; i += items.share.rows) {
    const auto row = items.cells.from(step.out.row(i));
    const Line line{items.where.seed, items.where.first, step.word + i * line_word_step};
    const int length = step.out.length(i);
    for (int j = 4 * items.share.col; j < length; j += 4 * items.share.cols) {
      T values[4];
      line.two_pairs(values, law, static_cast<unsigned>(j) / (16 / sizeof(T)));
      MVNSIM_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (j + k < length) row.set(j + k, values[k]);
      }
    }
  }
}

template <bool WithCubic, class Items>
MVNSIM_DEVICE void run_any_step(const Step& step, const Items& items) {
  if (makes_variates(step.operation)) {
    make_variates(step, items);
  } else {
    run_step<WithCubic>(step, [&](const auto& run) MVNSIM_LAMBDA { run(items); });
  }
}

/// A warp keeps the cells of its 32 items in shared memory, and moves their records together.
template <class Real>
struct SmallItems {
  static constexpr int max_threads = tuning::small_items_max_warps * warp_size;
  /// The odd pitch spreads one item's cells over the banks.
  static constexpr int pitch = warp_size + 1;

  int cells;
  const Step* steps;
  int step_count;
  const Real* constants;
  CellTable input;
  CellTable outputs[Program::max_outputs];
  ProgramRun run;

  template <class Void>
  static MVNSIM_DEVICE void move(const Records<Void>& records, CellTable table, Index first, int count, Real* shared) {
    if (table.size == 0) return;
    records.visit(first, count, table.size, [&](const auto rows) MVNSIM_LAMBDA {
      // The lanes go through memory in order: down a column, or along the records.
      const bool by_column = rows.strides().row == 1;
      if (!by_column && table.size >= warp_size) {
        for (int e = lane_index(); e < table.size; e += warp_size) {
          Real* const cell = shared + table.cells[e] * pitch;
          auto* value = &rows(0, e);
          MVNSIM_UNROLL_BY_8
          for (int item = 0; item < count; ++item, value += rows.strides().row) exchange(*value, cell[item]);
        }
        return;
      }
      const int inner_size = by_column ? count : table.size;
      const int outer_size = by_column ? table.size : count;
      const int inner_step = warp_size % inner_size;
      const int outer_step = warp_size / inner_size;
      for (int inner = lane_index() % inner_size, outer = lane_index() / inner_size; outer < outer_size;) {
        const int item = by_column ? inner : outer;
        const int e = by_column ? outer : inner;
        exchange(rows(item, e), shared[table.cells[e] * pitch + item]);
        inner += inner_step;
        outer += outer_step + (inner >= inner_size ? 1 : 0);
        if (inner >= inner_size) inner -= inner_size;
      }
    });
  }

  MVNSIM_DEVICE void operator()() const {
    Real* const shared = shared_memory<Real>() + warp_index() * cells * pitch;
    const Index step = Index{grid_warps()} * warp_size;
    for (Index first = Index{grid_warp_index()} * warp_size; first < run.items; first += step) {
      const auto count = static_cast<int>(smaller(warp_size, run.items - first));
      move(run.input, input, first, count, shared);
      sync_warp();
      const Items<Cells<OneLane<Real>, pitch>> items{
          {shared + lane_index()}, {constants}, {run.where.seed, run.where.first + first + lane_index()}};
      for (int s = 0; s < step_count && lane_index() < count; ++s) run_any_step<true>(steps[s], items);
      sync_warp();
      MVNSIM_UNROLL
      for (int i = 0; i < Program::max_outputs; ++i) move(run.outputs[i], outputs[i], first, count, shared);
      sync_warp();
    }
  }
};

/// Large items in global memory, one after another.
template <class Real>
struct ItemTile {
  Real* data;
  Index cells;
  int count;

  [[nodiscard]] MVNSIM_INLINE Real* item(Index i) const { return data + i * cells; }
};

/// One step that is not cubic, with `warps` warps for each item.
template <class Real>
struct LargeStep {
  static constexpr int max_threads = tuning::plain_threads;

  Step step;
  ItemTile<Real> tile;
  const Real* constants;
  Position where;
  int warps;
  bool only_clears;  ///< If so, it only zeroes the upper triangle that a library has left.

  MVNSIM_DEVICE void operator()() const {
    for (int task = grid_warp_index(); task < tile.count * warps; task += grid_warps()) {
      const int item = task / warps;
      const Items<Cells<OneLane<Real>, 1>, Team> items{{tile.item(item)},
                                                       {constants},
                                                       {where.seed, where.first + item},
                                                       {task % warps, warps, lane_index(), warp_size}};
      if (only_clears) {
        steps::clear_upper(step.out, items);
      } else {
        run_any_step<false>(step, items);
      }
    }
  }
};

template <class Real, class Void>
struct MoveRecords {
  Records<Void> records;
  Index first;
  CellTable table;
  ItemTile<Real> tile;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return Index{tile.count} * table.size; }
  MVNSIM_DEVICE void operator()(Index i) const {
    // A tile has fewer than 2^31 cells.
    const unsigned item = static_cast<unsigned>(i) / table.size;
    const unsigned e = static_cast<unsigned>(i) % table.size;
    records.visit(first + item, 1, table.size,
                  [&](const auto record) MVNSIM_LAMBDA { exchange(record(0, e), tile.item(item)[table.cells[e]]); });
  }
};

/// The batched libraries solve in place, and take lists of pointers. This lists each item's out, then each item's a,
/// and sets out to a copy of a for a Cholesky step, or else to the identity.
template <class Real>
struct PrepareSolve {
  Step step;
  ItemTile<Real> tile;
  Real** pointers;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return Index{tile.count} * step.out.rows * step.out.rows; }
  MVNSIM_DEVICE void operator()(Index index) const {
    const auto p = static_cast<unsigned>(step.out.rows);
    const auto j = static_cast<int>(static_cast<unsigned>(index) % p);
    const auto i = static_cast<int>(static_cast<unsigned>(index) / p % p);
    const unsigned item = static_cast<unsigned>(index) / p / p;
    Real* const cells = tile.item(item);
    cells[step.out.row(i) + j] = step.operation == Operation::cholesky ? cells[step.a.row(i) + j] : i == j ? 1 : 0;
    if (i > 0 || j > 0) return;
    pointers[item] = cells + step.out.offset;
    pointers[tile.count + item] = cells + step.a.offset;
  }
};

/// cuSOLVER reports a matrix without a factor in its `info`, and programs expect NaN on the diagonal.
struct MarkUnfactored {
  double* const* factors;
  const int* info;
  int items;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return items; }
  MVNSIM_DEVICE void operator()(Index i) const {
    if (info[i] != 0) *factors[i] = NAN;
  }
};

}  // namespace mvnsim::cuda
