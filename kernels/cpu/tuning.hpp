// The CPU back end's tuning constants, chosen on Zen 3 with AVX2. None changes a result unless it says so.
#pragma once

#include "mvnsim/config.hpp"

namespace mvnsim::cpu::tuning {

/// The register block is 4 outputs by 3 vectors of rows: 12 accumulators, 3 inputs and a broadcast fill 16 registers.
inline constexpr int panel_outputs = 4;
inline constexpr int group_vectors = 3;

/// Up to this many columns a vector of rows fits in registers, and an unrolled kernel is faster.
inline constexpr int small_draw_columns = 8;
inline constexpr int small_form_columns = 7;

/// Up to this many rows beyond whole groups cost less one at a time than a group would.
inline constexpr Index few_rows = 4;

/// A block of the factor is 128 by 128, or 128 KiB, and stays in L2 while a group's 128 columns stay in L1.
inline constexpr Index block_depth = 128;
inline constexpr Index block_panels = block_depth / panel_outputs;

/// Groups that share each pass over a factor too large for one block; 8 cuts its traffic to under a byte a cycle.
inline constexpr Index large_tile_groups = 8;
/// Otherwise a tile has about this many columns over all its groups: enough to overlap their latencies, within L1.
inline constexpr Index small_tile_columns = 128;
/// A density uses less of it, because short steps keep the reads from memory evenly spread.
inline constexpr Index read_tile_columns = 32;

/// How far ahead of the arithmetic a density reads.
inline constexpr Index prefetch_bytes = 4096;
/// With few columns the densities are much of the traffic, and from this size on they bypass the caches.
inline constexpr Index streamed_max_columns = 8;
inline constexpr Index streamed_output_bytes = Index{1} << 20;

/// Work is counted in fused multiply-adds, of which a core does about 25 a nanosecond. A task is the unit that threads
/// claim, and waking a thread pays from about 5 µs of work.
inline constexpr Index work_per_normal = 36;
inline constexpr Index work_per_value_read = 12;
inline constexpr Index work_per_thread = Index{1} << 17;
inline constexpr Index work_per_task = Index{1} << 24;

/// Row i of a block of moments feeds accumulator i mod 8 at every vector width. These fix the order of summation.
inline constexpr int moment_accumulators = 8;
inline constexpr Index moment_block_values = 4096;
inline constexpr Index moment_block_min_rows = 512;
/// Beyond this many columns the vectors run along the rows.
inline constexpr Index narrow_moment_dim = 20;
/// A block's values are measured from the mean of this many rows.
inline constexpr Index moment_origin_rows = 32;

/// Up to this size each lane holds a matrix of its own. Beyond it the vectors run along one matrix's rows.
inline constexpr int small_matrix_dim = 80;
/// The items that pass through a program's steps together fill about this much of L1.
inline constexpr Index small_batch_bytes = 24576;

/// Up to this many columns each lane sums a segment of its own. Beyond it the vectors run along the observations.
inline constexpr int small_sample_dim = 64;
/// Variates of each lane in a tile; and the fewest observations, which bounds the traffic of the running sums.
inline constexpr int sample_tile_columns = 128;
inline constexpr int sample_tile_min_rows = 16;
/// Wide rows are multiplied this many at a time, so that one group of their columns stays in L1. It fixes the order of
/// summation.
inline constexpr int gram_depth = 128;
/// A band of this many of their columns stays in L2 while the groups before it pass by.
inline constexpr int gram_band = 240;

/// What a task of a study makes between two primitives stays in L2.
inline constexpr Index task_bytes = Index{1} << 17;

/// Columns that Eigen factors at a time, between updates by our own multiply. They change the factor's last bits.
inline constexpr Index cholesky_block = 64;
inline constexpr Index small_cholesky_block = 16;
inline constexpr Index small_cholesky_dim = 160;

/// The sweeps of rotations that pass over a strip of eigenvectors while it is in the cache; half as many sets of
/// reflections.
inline constexpr Index eigen_batch = 16;

/// A streamed chunk takes this much for each thread, and stays in L3 between its producer and its consumer.
inline constexpr Index chunk_bytes_per_thread = Index{2} << 20;
inline constexpr Index max_chunk_bytes = Index{32} << 20;

}  // namespace mvnsim::cpu::tuning
