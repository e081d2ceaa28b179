// The records of blocks of rows, in float64 and in one pass over memory, and their merging.
#pragma once

#include "kernels/common/partial_moments.hpp"
#include "kernels/cuda/tile_engines.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cuda {

/// A task is one block of rows and two strips of `Blocks` blocks of 8 columns. It takes one warp, whose lanes load the
/// very values that the tensor cores want from them. Unless the rows are `Wide` there is only one strip, and one of two
/// blocks holds as many rows side by side as fit.
///
/// Values are measured from the mean of a few of the block's rows, which is close enough to the block's mean for the
/// final correction to cost no accuracy.
template <class Real, int Blocks, bool Wide, bool TensorCores>
struct BlockMoments {
  static constexpr int max_threads = tuning::moment_threads;
  static constexpr int width = Blocks * block_edge;
  static constexpr bool folds = Blocks == 2;
  static constexpr int columns = Wide ? 2 * Blocks : Blocks;  ///< Of a lane: the top strip's, then the left one's.
  static constexpr int left_start = columns - Blocks;
  static constexpr int loads = tuning::moment_loads_in_flight / columns;  ///< From each of them.
  /// For each warp, the products and then the sums of one strip.
  static constexpr int shared_values = folds ? (width + 1) * width : 0;

  MatrixView<const Real> rows;
  Index block_rows;
  double* records;

  [[nodiscard]] MVNSIM_INLINE int dim() const { return static_cast<int>(rows.cols()); }
  [[nodiscard]] MVNSIM_INLINE int side_by_side() const { return folds ? width / dim() : 1; }
  [[nodiscard]] MVNSIM_INLINE Index strip_pairs() const { return Wide ? triangle_index(ceil_div(dim(), width), 0) : 1; }
  [[nodiscard]] MVNSIM_INLINE Index tasks() const { return ceil_div(rows.rows(), block_rows) * strip_pairs(); }

  /// A lane's part of a column. One past the last column reads the last, and its results are not used.
  struct Column {
    const Real* data;
    int first_row;
    double origin;
    double sum;
  };

  [[nodiscard]] MVNSIM_DEVICE Column open(const MatrixView<const Real>& block, int place) const {
    constexpr int samples = 32;
    const Real* const data = &block(0, folds ? place % dim() : smaller(place, dim() - 1));
    // Starting from the first row makes a constant column exactly zero.
    const double first = *data;
    double sum = 0;
    MVNSIM_UNROLL
    for (int i = 0; i < samples; i += 4) {
      sum += data[static_cast<int>(block.rows()) * (i + index_in_quad()) / samples * rows.strides().row] - first;
    }
    const double origin = first + origin_offset<Real>(quad_sum(sum) / samples, block.rows());
    return {data, index_in_quad() * side_by_side() + (folds ? place / dim() : 0), origin, 0};
  }

  MVNSIM_DEVICE void run_task(const MatrixView<const Real>& block, int top, int left, double* record) const {
    Column own[columns];
    MVNSIM_UNROLL
    for (int c = 0; c < columns; ++c) {
      own[c] = open(block, (c < Blocks ? top : left) + c % Blocks * block_edge + quad_index());
    }
    const auto count = static_cast<int>(block.rows());
    const int step = 4 * side_by_side();
    double products[Blocks / 2][Blocks][4] = {};
    for (int start = 0; start < count; start += loads * step) {
      Real loaded[loads][columns];
      const auto row = [&](int i, int c) { return start + i * step + own[folds ? c : 0].first_row; };
      MVNSIM_UNROLL
      for (int i = 0; i < loads; ++i) {
        MVNSIM_UNROLL
        for (int c = 0; c < columns; ++c) loaded[i][c] = own[c].data[min_of(row(i, c), count - 1) * rows.strides().row];
      }
      MVNSIM_UNROLL
      for (int i = 0; i < loads; i += 2) {
        double x[columns][2];
        MVNSIM_UNROLL
        for (int c = 0; c < columns; ++c) {
          MVNSIM_UNROLL
          for (int k = 0; k < 2; ++k) x[c][k] = row(i + k, c) < count ? loaded[i + k][c] - own[c].origin : 0;
          own[c].sum += x[c][0] + x[c][1];
        }
        MVNSIM_UNROLL
        for (int m = 0; m < Blocks; m += 2) {
          MVNSIM_UNROLL
          for (int c = 0; c < (Wide ? Blocks : m + 2); ++c) {
            multiply_blocks(products[m / 2][c], {x[m][0], x[m + 1][0], x[m][1], x[m + 1][1]}, x[left_start + c],
                            TensorCores);
          }
        }
      }
    }
    MVNSIM_UNROLL
    for (Column& column : own) column.sum = quad_sum(column.sum);
    if constexpr (folds) unfold(own, products[0]);

    const auto n = static_cast<double>(count);
    MVNSIM_UNROLL
    for (int e = 0; e < 2 * Blocks; ++e) {
      const int place = 2 * index_in_quad() + e % 2;
      const int j = left + e / 2 * block_edge + place;
      const double offset = shuffle_xor(own[left_start + e / 2].sum, lane_index() ^ (4 * place)) / n;
      MVNSIM_UNROLL
      for (int m = 0; m < Blocks; ++m) {
        const int i = top + m * block_edge + quad_index();
        if (i >= dim() || j > i) continue;
        record[scatter_index(dim(), i, j)] = products[m / 2][e / 2][m % 2 * 2 + e % 2] - own[m].sum * offset;
        if (j == i) record[i] = own[m].origin + offset;
      }
    }
  }

  /// Adds the results of the rows that lie side by side to those of the first.
  MVNSIM_DEVICE void unfold(Column (&own)[columns], double (&products)[Blocks][4]) const {
    double* const square = shared_memory<double>() + warp_index() * shared_values;
    const auto each = [&](auto visit) {
      MVNSIM_UNROLL
      for (int m = 0; m < Blocks; ++m) {
        const int i = m * block_edge + quad_index();
        if (index_in_quad() == 0) visit(own[m].sum, width * width + i, dim(), i < dim());
        MVNSIM_UNROLL
        for (int e = 0; e < 2 * Blocks; ++e) {
          const int j = e / 2 * block_edge + 2 * index_in_quad() + e % 2;
          visit(products[e / 2][m * 2 + e % 2], i * width + j, dim() * (width + 1), j <= i && i < dim());
        }
      }
    };
    each([&](double& value, int at, int /*apart*/, bool /*wanted*/) { square[at] = value; });
    sync_warp();
    each([&](double& value, int at, int apart, bool wanted) {
      MVNSIM_ROLLED
      for (int k = 1; wanted && k < side_by_side(); ++k) value += square[at + k * apart];
    });
    sync_warp();
    MVNSIM_UNROLL
    for (Column& column : own) column.sum = shuffle_xor(column.sum, index_in_quad());
  }

  MVNSIM_DEVICE void operator()() const {
    for (Index task = grid_warp_index(); task < tasks(); task += grid_warps()) {
      const Index block = task / strip_pairs();
      const StripPair strips(task % strip_pairs());
      run_task(rows.rows(block * block_rows, smaller((block + 1) * block_rows, rows.rows())), strips.top * width,
               strips.left * width, records + block * moment_record_size(dim()));
    }
  }

  static MVNSIM_INLINE int min_of(int a, int b) { return a < b ? a : b; }
};

/// Some levels of a MergeTree: each `fan` records, of `span` rows each but for the last of all, become one.
struct MergeLevels {
  static constexpr int fan = 16;

  const double* from;
  double* to;
  Index p;
  Index span;
  Index rows;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return ceil_div(rows, fan * span) * p * p; }

  /// An entry of the scatter depends on its two variables alone, so a thread merges records of only those.
  MVNSIM_DEVICE void operator()(Index index) const {
    const Index j = index % p;
    const Index i = index / p % p;
    const Index k = index / p / p;
    if (j > i) return;
    constexpr Index cross = scatter_index(2, 1, 0);
    const Index size = moment_record_size(p);
    const Index left = rows - k * fan * span;
    double pairs[fan][moment_record_size(2)] = {};
    MVNSIM_UNROLL
    for (int r = 0; r < fan; ++r) {
      if (r * span >= left) continue;
      const double* const record = from + (k * fan + r) * size;
      pairs[r][0] = record[j];
      pairs[r][1] = record[i];
      pairs[r][cross] = record[scatter_index(p, i, j)];
    }
    MVNSIM_UNROLL
    for (int apart = 1; apart < fan; apart *= 2) {
      MVNSIM_UNROLL
      for (int r = 0; r < fan; r += 2 * apart) {
        const Index next_rows = smaller(apart * span, left - (r + apart) * span);
        if (next_rows <= 0) continue;
        const MomentMerge merged(2, pairs[r], apart * span, pairs[r + apart], next_rows);
        pairs[r][cross] = merged.scatter(1, 0);
        pairs[r][0] = merged.mean(0);
        pairs[r][1] = merged.mean(1);
      }
    }
    to[k * size + scatter_index(p, i, j)] = pairs[0][cross];
    if (j == i) to[k * size + i] = pairs[0][0];
  }
};

}  // namespace mvnsim::cuda
