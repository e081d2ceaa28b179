// Two ways for a warp to multiply its tile of rows by one 8 by 8 block of the factor, both in shared memory.
//
// Both leave results where the tensor cores do. With g = lane / 4 and t = lane % 4, sums[m][i] is output 2t + i % 2 of
// row 16m + 8(i / 2) + g. Both add columns in ascending order. position() says where entry (output, k) of a block goes.
#pragma once

#include "kernels/cuda/launch.hpp"
#include "mvnsim/random/scalar_lane.hpp"

namespace mvnsim::cuda {

inline constexpr int block_edge = 8;
inline constexpr int block_values = block_edge * block_edge;

MVNSIM_DEVICE int quad_index() { return lane_index() / 4; }
MVNSIM_DEVICE int index_in_quad() { return lane_index() % 4; }

template <class T>
MVNSIM_DEVICE T quad_sum(T value) {
  value += shuffle_xor(value, 1);
  return value + shuffle_xor(value, 2);
}

/// The strips of columns whose products are one piece of a lower triangle. Pieces are numbered row by row.
struct StripPair {
  MVNSIM_DEVICE explicit StripPair(Index piece) : left(static_cast<int>(piece)) {
    while (left > top) left -= ++top;
  }

  int top = 0;
  int left;
};

/// mma_16x8x8, by shuffles on a card without fast FP64 tensor cores.
MVNSIM_DEVICE void multiply_blocks(double (&c)[4], const double (&a)[4], const double (&b)[2], bool tensor_cores) {
  if (tensor_cores) return mma_16x8x8(c, a, b);
  MVNSIM_UNROLL
  for (int half = 0; half < 2; ++half) {
    MVNSIM_ROLLED
    for (int t = 0; t < 4; ++t) {
      double x[2];
      double y[2];
      MVNSIM_UNROLL
      for (int i = 0; i < 2; ++i) {
        x[i] = shuffle_xor(a[2 * half + i], index_in_quad() ^ t);
        y[i] = shuffle_xor(b[half], lane_index() ^ (4 * (2 * index_in_quad() + i) + t));
      }
      MVNSIM_UNROLL
      for (int i = 0; i < 4; ++i) c[i] = random::ScalarArithmetic::fma(x[i / 2], y[i % 2], c[i]);
    }
  }
}

class TensorEngine {
 public:
  using Real = double;
  static constexpr int slabs = 1;  ///< Of 16 rows.

  static constexpr int position(int output, int k) { return output * block_edge + k % 4 * 2 + k / 4; }

  /// Reads eight columns of the tile.
  MVNSIM_DEVICE TensorEngine(const double* columns, int pitch) {
    MVNSIM_UNROLL
    for (int i = 0; i < 4; ++i) a_[i] = columns[(quad_index() + 8 * (i % 2)) * pitch + index_in_quad() + 4 * (i / 2)];
  }

  MVNSIM_DEVICE void add_product(double (&sums)[slabs][4], const double* block) const {
    mma_16x8x8(sums[0], a_, load_packet<2>(block + 2 * lane_index()).values);
  }

 private:
  double a_[4];
};

template <class T>
class FmaEngine {
 public:
  using Real = T;
  static constexpr int width = packet_width<T>;
  static constexpr int slabs = width / 2;

  /// A quad's four packets are adjacent, so they fall in different banks.
  static constexpr int position(int output, int k) {
    return ((k / width * 2 + output % 2) * 4 + output / 2) * width + k % width;
  }

  MVNSIM_DEVICE FmaEngine(const T* columns, int pitch) {
    MVNSIM_UNROLL
    for (int r = 0; r < 2 * slabs; ++r) {
      MVNSIM_UNROLL
      for (int c = 0; c < packets; ++c)
        a_[r][c] = load_packet<width>(columns + (quad_index() + 8 * r) * pitch + c * width);
    }
  }

  MVNSIM_DEVICE void add_product(T (&sums)[slabs][4], const T* block) const {
    MVNSIM_UNROLL
    for (int piece = 0; piece < 2 * packets; ++piece) {
      const auto b = load_packet<width>(block + (piece * 4 + index_in_quad()) * width);
      MVNSIM_UNROLL
      for (int k = 0; k < width; ++k) {
        MVNSIM_UNROLL
        for (int r = 0; r < 2 * slabs; ++r) {
          T& sum = sums[r / 2][r % 2 * 2 + piece % 2];
          sum = random::ScalarArithmetic::fma(b.values[k], a_[r][piece / 2].values[k], sum);
        }
      }
    }
  }

 private:
  static constexpr int packets = block_edge / width;
  Packet<T, width> a_[2 * slabs][packets];
};

}  // namespace mvnsim::cuda
