// Small p. A thread holds whole rows in registers, and the factor is an argument, so it is read as constants. Rows pass
// through shared memory so that a warp's global accesses are adjacent 16-byte packets.
#pragma once

#include <cstdint>
#include <numeric>

#include "kernels/common/quadratic_form.hpp"
#include "kernels/cuda/launch.hpp"
#include "mvnsim/random/normals.hpp"
#include "mvnsim/small_factor.hpp"

namespace mvnsim::cuda {

/// A warp's batch of rows in shared memory. Its row r belongs to lane r % 32.
template <class Real, int P>
class Batch {
 public:
  static constexpr int width = packet_width<Real>;
  static constexpr int blocks_per_row = (P + width - 1) / width;
  static constexpr int rows_per_thread = larger(1, tuning::rows_blocks_per_thread / blocks_per_row);
  static constexpr int rows = warp_size * rows_per_thread;
  static constexpr int values = rows * P;

 private:
  // Rows of an even number of packets would share banks, so a spare packet follows every `period` values.
  static constexpr bool padded = P % (2 * width) == 0;
  static constexpr int period = std::lcm(P, 8 * width);
  static constexpr int row_packet = std::gcd(P, width);

  static MVNSIM_INLINE constexpr unsigned position(unsigned i) { return padded ? i + i / period * width : i; }

 public:
  static constexpr int shared_values = padded ? values + values / period * width : values;

  MVNSIM_DEVICE Batch() : data_(shared_memory<Real>() + warp_index() * shared_values), lane_(lane_index()) {}

  /// The calling thread's r-th row.
  MVNSIM_DEVICE void put_row(int r, const Real (&x)[P]) const {
    MVNSIM_UNROLL
    for (int j = 0; j < P; j += row_packet) {
      Packet<Real, row_packet> packet;
      MVNSIM_UNROLL
      for (int k = 0; k < row_packet; ++k) packet.values[k] = x[j + k];
      store_packet(own_row(r) + j, packet);
    }
  }

  MVNSIM_DEVICE void get_row(int r, Real (&x)[P]) const {
    MVNSIM_UNROLL
    for (int j = 0; j < P; j += row_packet) {
      const auto packet = load_packet<row_packet>(own_row(r) + j);
      MVNSIM_UNROLL
      for (int k = 0; k < row_packet; ++k) x[j + k] = packet.values[k];
    }
  }

  /// The number of rows of the view that can move as packets.
  static Index packet_rows(MatrixView<const Real> view) {
    return view.is_contiguous() && reinterpret_cast<std::uintptr_t>(view.data()) % 16 == 0 ? view.rows() : 0;
  }

  MVNSIM_DEVICE void store(const MatrixView<Real>& out, Index first, Index packet_rows) const {
    if (first + rows <= packet_rows) {
      Real* const to = out.data() + first * P;
      for_each_packet([&](unsigned i) { store_packet(to + i, load_packet<width>(data_ + position(i))); });
    } else {
      for_each_value(out.rows() - first, [&](unsigned i) { out(first + i / P, i % P) = data_[position(i)]; });
    }
  }

  /// Leaves rows past the end of the view as they were.
  MVNSIM_DEVICE void load(const MatrixView<const Real>& in, Index first, Index packet_rows) const {
    if (first + rows <= packet_rows) {
      const Real* const from = in.data() + first * P;
      Packet<Real, width> packets[(values / width + warp_size - 1) / warp_size];
      int next = 0;
      for_each_packet([&](unsigned i) { packets[next++] = load_packet<width>(from + i); });
      next = 0;
      for_each_packet([&](unsigned i) { store_packet(data_ + position(i), packets[next++]); });
    } else {
      for_each_value(in.rows() - first, [&](unsigned i) { data_[position(i)] = in(first + i / P, i % P); });
    }
  }

 private:
  [[nodiscard]] MVNSIM_DEVICE Real* own_row(int r) const {
    return data_ + position(lane_ * P) + position(r * warp_size * P);
  }

  template <class Visit>
  MVNSIM_DEVICE void for_each_packet(Visit visit) const {
    MVNSIM_UNROLL
    for (int start = 0; start < values; start += warp_size * width) {
      const unsigned i = start + lane_ * width;
      if (start + warp_size * width <= values || i < values) visit(i);
    }
  }

  template <class Visit>
  MVNSIM_DEVICE void for_each_value(Index rows_left, Visit visit) const {
    const auto count = static_cast<unsigned>(smaller(rows, rows_left) * P);
    MVNSIM_ROLLED
    for (unsigned i = lane_; i < count; i += warp_size) visit(i);
  }

  Real* data_;
  unsigned lane_;
};

template <class Real, int P>
struct RowDraws {
  using Rows = Batch<Real, P>;
  static constexpr int max_threads = tuning::rows_threads;
  static constexpr int blocks = Rows::rows_per_thread * Rows::blocks_per_row;

  SmallFactor<Real, P> factor;
  MatrixView<Real> out;
  Index packet_rows;
  Position where;

  /// Blocks `First` and later of the thread's rows, of which the first is `row`.
  template <int First>
  MVNSIM_DEVICE void generate(Real (&z)[blocks * Rows::width], std::uint64_t row) const {
    constexpr int count = smaller(blocks - First, tuning::blocks_at_once);
    random::Block ids[count];
    MVNSIM_UNROLL
    for (int k = 0; k < count; ++k) {
      const unsigned block = First + k;
      ids[k] = {row + std::uint64_t{block / Rows::blocks_per_row} * warp_size, block % Rows::blocks_per_row};
    }
    Real normals[count * Rows::width];
    random::block_normals<Real, count>(normals, where.seed, ids);
    MVNSIM_UNROLL
    for (int k = 0; k < count * Rows::width; ++k) z[First * Rows::width + k] = normals[k];
    if constexpr (First + count < blocks) generate<First + count>(z, row);
  }

  MVNSIM_DEVICE void operator()() const {
    const Rows batch;
    const Index step = Index{grid_warps()} * Rows::rows;
    for (Index first = Index{grid_warp_index()} * Rows::rows; first < out.rows(); first += step) {
      Real z[blocks * Rows::width];
      generate<0>(z, where.first + first + lane_index());
      MVNSIM_UNROLL
      for (int r = 0; r < Rows::rows_per_thread; ++r) {
        Real x[P];
        factor.transform(z + r * Rows::blocks_per_row * Rows::width, x);
        batch.put_row(r, x);
      }
      sync_warp();
      batch.store(out, first, packet_rows);
      sync_warp();
    }
  }
};

template <class Real, int P>
struct RowForms {
  using Rows = Batch<Real, P>;
  static constexpr int max_threads = tuning::rows_threads;

  SmallFactor<Real, P> factor;
  MatrixView<const Real> points;
  Index packet_rows;
  FormOutput<Real> out;

  MVNSIM_DEVICE void operator()() const {
    const Rows batch;
    const Index step = Index{grid_warps()} * Rows::rows;
    for (Index first = Index{grid_warp_index()} * Rows::rows; first < points.rows(); first += step) {
      batch.load(points, first, packet_rows);
      sync_warp();
      MVNSIM_UNROLL
      for (int r = 0; r < Rows::rows_per_thread; ++r) {
        const Index row = first + r * warp_size + lane_index();
        if (row >= points.rows()) break;
        Real x[P];
        batch.get_row(r, x);
        out.write(row, factor.quadratic_form(x), points);
      }
      sync_warp();
    }
  }
};

}  // namespace mvnsim::cuda
