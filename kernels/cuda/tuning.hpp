// The CUDA back end's switch points and sizes. They come from instruction counts and the H100's published limits, and
// have not been timed on a card. Sizes are per multiprocessor, so they scale with the card.
#pragma once

#include "mvnsim/config.hpp"

namespace mvnsim::cuda::tuning {

/// A triangular factor up to this size keeps each row in one thread's registers.
inline constexpr int rows_max_dim = 16;
/// Up to this size the factor and eight warps' tiles fit an H100's shared memory. Beyond it cuBLAS takes over.
inline constexpr Index tiles_max_dim = 128;

/// A thread generates this many Philox blocks at once. They share the loads of constants and hide each other's latency.
inline constexpr int blocks_at_once = 4;
inline constexpr int tiles_blocks_at_once = 2;
/// A thread of the row kernels holds as many rows as make this many blocks, and they share the loads of the factor.
/// With 4, a float64 value at p = 8 takes 86 instructions, just over what full bandwidth allows.
inline constexpr int rows_blocks_per_thread = 8;

inline constexpr int rows_threads = 128;
inline constexpr int tiles_max_warps = 8;
/// One warp for each scheduler; a card with room for fewer tiles uses cuBLAS.
inline constexpr int tiles_min_warps = 4;
inline constexpr int plain_threads = 256;

/// cuBLAS works in 128 by 128 pieces, so a panel of 128 outputs needs 128 rows for each multiprocessor. A tile has a
/// power of two of rows and is no larger than a chunk, so chunks are whole tiles. These fix the shape of each call, and
/// so the last bits of its results.
inline constexpr Index gemm_panel_outputs = 128;
inline constexpr Index gemm_rows_per_sm = 128;
/// It comes to the 32 MiB that NVIDIA recommends for Hopper.
inline constexpr Index cublas_workspace_bytes_per_sm = Index{1} << 18;

/// A block is one warp's task, and must be many times the size of its record. These fix the order of summation.
inline constexpr Index moment_block_values = 16384;
inline constexpr Index moment_block_min_rows = 1024;
inline constexpr Index moment_narrow_dim = 128;
inline constexpr Index moment_wide_block_rows = 4096;
inline constexpr int moment_threads = 128;
inline constexpr int moment_loads_in_flight = 32;
inline constexpr Index moment_record_bytes_per_sm = Index{1} << 19;

/// A program is fused if shared memory holds this many warps' items. On an H100 that is a float64 Wishart matrix up to
/// p = 19. Larger blocks than the most would only hold on to shared memory while their slowest warp finishes.
inline constexpr Index small_items_min_warps = 2;
inline constexpr int small_items_max_warps = 8;
/// Otherwise a tile of items takes this much. It fixes the libraries' batch size, and so perhaps their last bits.
inline constexpr Index batch_bytes_per_sm = Index{1} << 21;
/// Below 65,536, the limit of the grid dimension that batched kernels use.
inline constexpr Index max_batch_items = 32768;
inline constexpr Index batch_rows_per_warp = 8;

inline constexpr int sums_threads = 128;
/// The sums make each variate once for every 32 columns, at about 100 instructions. Beyond this, a tile of them goes
/// through memory instead.
inline constexpr int sums_generated_max_dim = 64;
/// A block of the histogram kernel counts at least this many rows, which pays for clearing and adding its bins.
inline constexpr Index histogram_block_rows = 8192;

/// On an H100 a chunk takes 45 µs to write, well above the cost of a launch.
inline constexpr Index chunk_bytes_per_sm = Index{1} << 20;

}  // namespace mvnsim::cuda::tuning
