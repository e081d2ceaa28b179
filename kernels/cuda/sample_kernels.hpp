// The sums of a segment's observations and of their products, by one warp.
//
// The tensor cores want each operand from the very lane that makes it here: lane 4g + t has four adjacent observations
// of every eighth column. So no variate passes between threads, and none reaches global memory.
#pragma once

#include "kernels/common/partial_moments.hpp"
#include "kernels/common/segments.hpp"
#include "kernels/cuda/tile_engines.hpp"

namespace mvnsim::cuda {

/// Where observations come from. A kernel for one known source, on the tensor cores, has no branches to choose among
/// them, and that saves a quarter of its instructions.
struct AnySource {
  static constexpr bool is_known = false;
  static MVNSIM_INLINE bool is_stored(const Observations& observations) { return observations.stored.table != nullptr; }
  static MVNSIM_INLINE Law law(const Observations& observations) { return observations.law; }
};

template <Family Known, bool Float32>
struct KnownLaw {
  static constexpr bool is_known = true;
  static MVNSIM_INLINE bool is_stored(const Observations& /*observations*/) { return false; }
  static MVNSIM_INLINE Law law(const Observations& given) {
    return {Known, given.law.parameter, given.law.scale, given.law.offset, Float32};
  }
};

struct KnownStored : AnySource {
  static constexpr bool is_known = true;
  static MVNSIM_INLINE bool is_stored(const Observations& /*observations*/) { return true; }
};

/// A task is two strips of `Blocks` blocks of 8 columns. With two blocks there is only one strip, which holds as many
/// segments side by side as fit. Four blocks serve any width, and make a strip again for each of its partners.
template <int Blocks, class Source>
struct SegmentSums {
  static constexpr int max_threads = tuning::sums_threads;
  static constexpr int width = Blocks * block_edge;
  static constexpr bool folds = Blocks == 2;
  static constexpr int step_rows = 16;
  /// With four blocks a thread parks its variates in shared memory, so that one copy of the generator serves them all.
  static constexpr int shared_values = folds ? 0 : 2 * Blocks * 4 * max_threads;

  Observations observations;
  Segments segments;
  double* records;
  bool tensor_cores;

  [[nodiscard]] MVNSIM_INLINE int side_by_side() const { return folds ? width / observations.dim : 1; }
  [[nodiscard]] MVNSIM_INLINE Index strip_pairs() const {
    return folds ? 1 : triangle_index(ceil_div(observations.dim, width), 0);
  }
  [[nodiscard]] MVNSIM_INLINE Index tasks() const { return ceil_div(segments.count, side_by_side()) * strip_pairs(); }

  /// What one column of the strips stands for.
  struct Place {
    Index segment;
    int col;
    bool exists;
  };

  [[nodiscard]] MVNSIM_DEVICE Place place_of(Index first_segment, int column) const {
    if (!folds) return {first_segment, column, column < observations.dim};
    const int which = column / observations.dim;
    return {first_segment + which, column % observations.dim,
            which < side_by_side() && first_segment + which < segments.count};
  }

  /// Zero for observations that do not exist.
  MVNSIM_DEVICE void observe(double (&x)[4], const Place& place, const Segments::One& segment, int row) const {
    const int rows = place.exists ? segment.rows - row : 0;
    if (Source::is_stored(observations)) {
      const StoredRows& stored = observations.stored;
      const Index first = place.segment * segments.rows + row;
      const double origin = rows > 0 && stored.origins != nullptr ? stored.origin(segments, segment)[place.col] : 0;
      const double* const in_order = stored.table + first * observations.dim + place.col;
      MVNSIM_UNROLL
      for (int k = 0; k < 4; ++k) {
        x[k] = 0;
        if (k >= rows) continue;
        x[k] = (stored.picks == nullptr ? in_order[k * observations.dim]
                                        : stored.row(first + k, observations.dim)[place.col]) -
               origin;
      }
      return;
    }
    parent_line(segments.where.seed, segment.replicate, place.col)
        .four(x, Source::law(observations), (segment.first_row + row) >> 2);
    if (rows >= 4) return;
    MVNSIM_UNROLL
    for (int k = 0; k < 4; ++k) x[k] = k < rows ? x[k] : 0;
  }

  MVNSIM_DEVICE void run_task(Index first_segment, int top, int left) const {
    double held[2][4] = {};
    const auto variate = [&](int block, int k) -> double& {
      return folds ? held[block][k] : shared_memory<double>()[(4 * block + k) * max_threads + thread_index()];
    };
    const bool diagonal = folds || top == left;
    const int left_block = diagonal ? 0 : Blocks;
    const Place low = place_of(first_segment, quad_index());
    const Place high = place_of(first_segment, quad_index() + block_edge);
    const Segments::One low_segment = segments[low.segment];
    const Segments::One high_segment = segments[high.segment];

    double sums[Blocks] = {};
    double products[Blocks / 2][Blocks][4] = {};
    for (int row = 4 * index_in_quad(); row - 4 * index_in_quad() < segments.rows; row += step_rows) {
      if constexpr (folds) {
        observe(held[0], low, low_segment, row);
        observe(held[1], high, high_segment, row);
      } else {
        MVNSIM_ROLLED
        for (int block = 0; block < left_block + Blocks; ++block) {
          const int column = (block < Blocks ? top : left) * width + block % Blocks * block_edge;
          double x[4] = {};
          if (column < observations.dim) observe(x, place_of(first_segment, column + quad_index()), low_segment, row);
          MVNSIM_UNROLL
          for (int k = 0; k < 4; ++k) variate(block, k) = x[k];
        }
      }
      MVNSIM_UNROLL
      for (int step = 0; step < Blocks; ++step) {
        const int m = step / 2;
        const int k = step % 2 * 2;
        const double a[4] = {variate(2 * m, k), variate(2 * m + 1, k), variate(2 * m, k + 1),
                             variate(2 * m + 1, k + 1)};
        sums[2 * m] += a[0] + a[2];
        sums[2 * m + 1] += a[1] + a[3];
        MVNSIM_UNROLL
        for (int c = 0; c < Blocks; ++c) {
          if (diagonal && c > 2 * m + 1) continue;
          const double b[2] = {variate(left_block + c, k), variate(left_block + c, k + 1)};
          multiply_blocks(products[m][c], a, b, Source::is_known || tensor_cores);
        }
      }
    }

    MVNSIM_UNROLL
    for (int block = 0; block < Blocks; ++block) {
      const Place i = place_of(first_segment, top * width + block * block_edge + quad_index());
      double* const record = records + i.segment * moment_record_size(observations.dim);
      const double sum = quad_sum(sums[block]);
      if (!i.exists) continue;
      if (diagonal && index_in_quad() == 0) record[i.col] = sum;
      // The column at which this row's segment starts.
      const int start = top * width + block * block_edge + quad_index() - i.col;
      double* const scatter = record + scatter_index(observations.dim, i.col, 0);
      MVNSIM_UNROLL
      for (int e = 0; e < 2 * Blocks; ++e) {
        const int j = left * width + e / 2 * block_edge + 2 * index_in_quad() + e % 2 - start;
        if (j >= 0 && j <= i.col) scatter[j] = products[block / 2][e / 2][block % 2 * 2 + e % 2];
      }
    }
  }

  MVNSIM_DEVICE void operator()() const {
    const Index count = tasks();
    for (Index task = grid_warp_index(); task < count; task += grid_warps()) {
      const StripPair strips(task % strip_pairs());
      run_task(task / strip_pairs() * side_by_side(), strips.top, strips.left);
    }
  }
};

/// One call makes four observations of one column.
struct StoreVariates {
  Law law;
  Segments segments;
  MatrixView<double> out;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return segments.count * ceil_div(segments.rows, 4) * out.cols(); }
  MVNSIM_DEVICE void operator()(Index i) const {
    const auto col = static_cast<int>(i % out.cols());
    const Index quads = ceil_div(segments.rows, 4);
    const Index which = i / out.cols() / quads;
    const Index row = i / out.cols() % quads * 4;
    const Segments::One segment = segments[which];
    double x[4];
    parent_line(segments.where.seed, segment.replicate, col).four(x, law, (segment.first_row + row) >> 2);
    MVNSIM_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (row + k < segments.rows) out(which * segments.rows + row + k, col) = x[k];
    }
  }
};

}  // namespace mvnsim::cuda
