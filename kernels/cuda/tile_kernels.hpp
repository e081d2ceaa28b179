// Middle p. A block of threads copies the factor to shared memory once. Then each warp, on its own, fills a tile of
// rows there, multiplies it, and finishes the results straight from its registers.
#pragma once

#include <cstdint>

#include "kernels/common/quadratic_form.hpp"
#include "kernels/cuda/tile_engines.hpp"
#include "mvnsim/random/normals.hpp"

namespace mvnsim::cuda {

/// The factor as 8 by 8 blocks, row of blocks by row of blocks, padded with zeros, and then the mean.
struct BlockLayout {
  int block_rows;
  int block_cols;
  bool triangular;

  [[nodiscard]] MVNSIM_INLINE int depth(int block_row) const { return triangular ? block_row + 1 : block_cols; }
  [[nodiscard]] MVNSIM_INLINE int offset(int block_row) const {
    return (triangular ? block_row * (block_row + 1) / 2 : block_row * block_cols) * block_values;
  }
  [[nodiscard]] MVNSIM_INLINE int padded_cols() const { return block_cols * block_edge; }
  [[nodiscard]] MVNSIM_INLINE int mean_offset() const { return offset(block_rows); }
  [[nodiscard]] MVNSIM_INLINE int size() const { return mean_offset() + padded_cols(); }
  /// Four more than a multiple of eight, so that the rows which are read together fall in different banks.
  [[nodiscard]] MVNSIM_INLINE int tile_pitch() const { return padded_cols() + 4; }
};

/// A warp's tile, and the job's view of it.
template <class Real>
struct WarpTile {
  Real* data;
  int pitch;
  int cols;
  const Real* mean;
  Index first_row;
};

/// A job has rows(); fill(tile); take(tile, first_output, sums, state) for each eight outputs; and finish(tile, state).
template <class Engine, class Job>
struct TileKernel {
  using Real = typename Engine::Real;
  static constexpr int max_threads = tuning::tiles_max_warps * warp_size;
  static constexpr int tile_rows = 16 * Engine::slabs;
  /// Rows of blocks that share each read of the tile.
  static constexpr int panel = 4;

  const Real* packed;
  BlockLayout layout;
  Job job;

  MVNSIM_DEVICE void operator()() const {
    constexpr int width = packet_width<Real>;
    Real* const factor = shared_memory<Real>();
    for (int i = thread_index() * width; i < layout.size(); i += block_size() * width) {
      store_packet(factor + i, load_packet<width>(packed + i));
    }
    sync_block();

    WarpTile<Real> tile{factor + layout.size() + warp_index() * tile_rows * layout.tile_pitch(), layout.tile_pitch(),
                        layout.padded_cols(), factor + layout.mean_offset(), Index{grid_warp_index()} * tile_rows};
    for (; tile.first_row < job.rows(); tile.first_row += Index{grid_warps()} * tile_rows) {
      job.fill(tile);
      sync_warp();
      typename Job::State state{};
      for (int top = 0; top < layout.block_rows; top += panel) multiply_panel(factor, tile, top, state);
      job.finish(tile, state);
      sync_warp();
    }
  }

  MVNSIM_DEVICE void multiply_panel(const Real* factor, const WarpTile<Real>& tile, int top,
                                    typename Job::State& state) const {
    Real sums[panel][Engine::slabs][4] = {};
    const int count = static_cast<int>(smaller(panel, layout.block_rows - top));
    const auto add_blocks = [&](int k, bool all) {
      const Engine engine(tile.data + k * block_edge, tile.pitch);
      MVNSIM_UNROLL
      for (int n = 0; n < panel; ++n) {
        if (all || (n < count && k < layout.depth(top + n))) {
          engine.add_product(sums[n], factor + layout.offset(top + n) + k * block_values);
        }
      }
    };
    const int common_depth = count == panel ? layout.depth(top) : 0;
    for (int k = 0; k < common_depth; ++k) add_blocks(k, true);
    MVNSIM_ROLLED
    for (int k = common_depth; k < layout.depth(top + count - 1); ++k) add_blocks(k, false);
    MVNSIM_UNROLL
    for (int n = 0; n < panel; ++n) {
      if (n < count) job.take(tile, (top + n) * block_edge, sums[n], state);
    }
  }
};

template <class Real, int Slabs>
struct TileDraws {
  struct State {};

  MatrixView<Real> out;
  bool store_pairs;  ///< Whether columns 2j and 2j + 1 of every row form an aligned packet.
  Position where;

  [[nodiscard]] MVNSIM_INLINE Index rows() const { return out.rows(); }

  /// A thread stays in one row, so the rounds of Philox that depend on the row alone are done once.
  MVNSIM_DEVICE void fill(const WarpTile<Real>& tile) const {
    constexpr int width = packet_width<Real>;
    constexpr int lanes_per_row = warp_size / (16 * Slabs);
    constexpr int count = tuning::tiles_blocks_at_once;
    static_assert(block_edge % (count * lanes_per_row * width) == 0);
    const int row = lane_index() / lanes_per_row;
    for (int block = lane_index() % lanes_per_row; block * width < tile.cols; block += count * lanes_per_row) {
      random::Block ids[count];
      MVNSIM_UNROLL
      for (int k = 0; k < count; ++k) {
        ids[k] = {where.first + tile.first_row + row, static_cast<std::uint32_t>(block + k * lanes_per_row)};
      }
      Real normals[count * width];
      random::block_normals<Real, count>(normals, where.seed, ids);
      MVNSIM_UNROLL
      for (int k = 0; k < count; ++k) {
        Packet<Real, width> packet;
        MVNSIM_UNROLL
        for (int j = 0; j < width; ++j) packet.values[j] = normals[k * width + j];
        store_packet(tile.data + row * tile.pitch + ids[k].index * width, packet);
      }
    }
  }

  MVNSIM_DEVICE void take(const WarpTile<Real>& tile, int first_output, const Real (&sums)[Slabs][4],
                          State& /*state*/) const {
    const int col = first_output + 2 * index_in_quad();
    if (col >= out.cols()) return;
    const auto mean = load_packet<2>(tile.mean + col);
    MVNSIM_UNROLL
    for (int r = 0; r < 2 * Slabs; ++r) {
      const Index row = tile.first_row + quad_index() + 8 * r;
      if (row >= out.rows()) return;
      const Packet<Real, 2> x{{sums[r / 2][r % 2 * 2] + mean.values[0], sums[r / 2][r % 2 * 2 + 1] + mean.values[1]}};
      if (store_pairs) {
        store_global_pair(&out(row, 0) + col, x);
      } else {
        out(row, col) = x.values[0];
        if (col + 1 < out.cols()) out(row, col + 1) = x.values[1];
      }
    }
  }

  MVNSIM_DEVICE void finish(const WarpTile<Real>& /*tile*/, State& /*state*/) const {}
};

template <class Real, int Slabs>
struct TileForms {
  struct State {
    Real q[2 * Slabs];
  };

  MatrixView<const Real> points;
  FormOutput<Real> out;

  [[nodiscard]] MVNSIM_INLINE Index rows() const { return points.rows(); }

  /// Sixteen loads are in flight before the first is used.
  MVNSIM_DEVICE void fill(const WarpTile<Real>& tile) const {
    for (int col = lane_index(); col < tile.cols; col += warp_size) {
      const Real mean = tile.mean[col];
      const int present = col < points.cols() ? static_cast<int>(smaller(16 * Slabs, rows() - tile.first_row)) : 0;
      for (int top = 0; top < 16 * Slabs; top += 16) {
        Real x[16];
        MVNSIM_UNROLL
        for (int r = 0; r < 16; ++r) x[r] = top + r < present ? points(tile.first_row + top + r, col) : mean;
        MVNSIM_UNROLL
        for (int r = 0; r < 16; ++r) tile.data[(top + r) * tile.pitch + col] = x[r] - mean;
      }
    }
  }

  MVNSIM_DEVICE void take(const WarpTile<Real>& /*tile*/, int /*first_output*/, const Real (&sums)[Slabs][4],
                          State& state) const {
    MVNSIM_UNROLL
    for (int i = 0; i < 4 * Slabs; ++i) {
      state.q[i / 2] = random::ScalarArithmetic::fma(sums[i / 4][i % 4], sums[i / 4][i % 4], state.q[i / 2]);
    }
  }

  /// Each lane of a quad writes one of the quad's rows.
  MVNSIM_DEVICE void finish(const WarpTile<Real>& tile, State& state) const {
    Real mine = 0;
    MVNSIM_UNROLL
    for (int r = 0; r < 2 * Slabs; ++r) {
      const Real q = quad_sum(state.q[r]);
      if (r == index_in_quad()) mine = q;
    }
    const Index row = tile.first_row + quad_index() + 8 * index_in_quad();
    if (index_in_quad() < 2 * Slabs && row < rows()) out.write(row, mine, points);
  }
};

}  // namespace mvnsim::cuda
