// The boundary between the back end's driver, built for the baseline processor, and the kernels in vector/, built once
// for each instruction set. Only plain data crosses it.
//
// A kernel holds one row in each vector lane. A *group* is tuning::group_vectors vectors of rows, stored column by
// column, and a *tile* is a few groups.
#pragma once

#include "kernels/common/arithmetic.hpp"
#include "kernels/common/program.hpp"
#include "kernels/common/quadratic_form.hpp"
#include "kernels/common/segments.hpp"
#include "kernels/cpu/tuning.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cpu {

/// A matrix cut into panels of four rows, each stored column by column. If the rows do not divide by four, it is the
/// first panel that ends in rows of zeros, because it is the cheapest in a triangle; the second then overlaps them.
struct PanelLayout {
  static constexpr Index height = tuning::panel_outputs;

  Index rows;
  Index cols;
  bool triangular;

  [[nodiscard]] MVNSIM_INLINE Index panels() const { return (rows + height - 1) / height; }
  [[nodiscard]] MVNSIM_INLINE constexpr Index padding() const { return -rows & (height - 1); }
  [[nodiscard]] MVNSIM_INLINE constexpr Index first_row(Index panel) const {
    return larger(0, panel * height - padding());
  }
  [[nodiscard]] MVNSIM_INLINE Index depth(Index panel) const { return triangular ? first_row(panel) + height : cols; }
  [[nodiscard]] MVNSIM_INLINE constexpr Index offset(Index panel) const {
    if (!triangular || panel == 0) return panel * height * cols;
    return height * (height * triangle_index(panel, 0) - padding() * (panel - 1));
  }

  /// Even, because random bits come two groups at a time.
  [[nodiscard]] MVNSIM_INLINE Index tile_groups() const {
    return cols > tuning::block_depth ? tuning::large_tile_groups
                                      : 2 * larger(1, tuning::small_tile_columns / 2 / cols);
  }
  /// For each row of a tile: its columns, the sums of one block of outputs, a quadratic form, and a staged copy.
  [[nodiscard]] MVNSIM_INLINE Index tile_columns() const { return round_up(cols, 2); }
  [[nodiscard]] MVNSIM_INLINE Index scratch_per_row() const {
    return tile_columns() + tuning::block_depth + 1 + larger(larger(rows, height), cols);
  }
};

template <class Real>
struct PackedFactor {
  PanelLayout layout;
  const Real* panels;
  const Real* mean;
};

/// The rows in a tile of narrow moments.
MVNSIM_INLINE Index moment_tile_rows(Index p) {
  return larger(tuning::sample_tile_min_rows, tuning::sample_tile_columns / p) * tuning::moment_accumulators;
}
/// The observations of each segment in a tile of small samples.
MVNSIM_INLINE int sample_tile_rows(int dim) {
  return static_cast<int>(larger(tuning::sample_tile_min_rows, tuning::sample_tile_columns / dim / 4 * 4));
}
/// The sums of wide rows and of their products, in whole register blocks.
MVNSIM_INLINE Index gram_size(Index dim, Index group_rows) {
  return (dim + 2 * group_rows) * (dim + 2 * group_rows + 10) / 2;
}
MVNSIM_INLINE Index moment_scratch(Index p, Index unit_rows) {
  if (p <= tuning::narrow_moment_dim) return (2 * moment_tile_rows(p) + 4 * p + 32) * p + 8;
  return gram_size(p, unit_rows) + round_up(p + 8, unit_rows) * (tuning::gram_depth + 2);
}
/// A record and a tile, with room for variates that take two cells or start in float32.
MVNSIM_INLINE Index sample_scratch(int dim, Index unit_rows) {
  const Index tile = 2 * unit_rows * dim * sample_tile_rows(dim);
  if (dim <= tuning::small_sample_dim) return tile + unit_rows * (dim + 2) * (dim + 4) / 2;
  const Index padded = round_up(dim, unit_rows);
  return larger(tile, gram_size(dim, unit_rows) + 2 * padded * tuning::gram_depth);
}

inline constexpr Index probe_depth = 96;

/// A Layout as plain data.
template <class Real>
struct PlainLayout {
  struct Table {
    const int* cells;
    int size;
  };

  int cells;
  const Step* steps;
  int step_count;
  const Real* constants;
  Table input;
  Table outputs[Program::max_outputs];
};

/// Threads that share one large item each take every `parts`-th piece of a step.
struct Part {
  int part = 0;
  int parts = 1;
};

/// Each works on the calling thread. `scratch` is aligned to 64 bytes, and holds a tile's scratch_per_row() values.
template <class Real>
struct TileKernels {
  Index group_rows;
  /// The rows must not cross a multiple of 2^32 in the stream.
  void (*draws)(const PackedFactor<Real>& factor, MatrixView<Real> out, Position where, Real* scratch);
  void (*quadratic_form)(const PackedFactor<Real>& factor, MatrixView<const Real> points, const FormOutput<Real>& out,
                         Real* scratch);
  /// out = (in - mean)·Aᵀ + offset. A is dense, and the offset is padded to four values.
  void (*affine)(const PackedFactor<Real>& factor, const Real* offset, MatrixView<const Real> in, MatrixView<Real> out,
                 Real* scratch);
  /// Writes the record of one block; `scratch` holds moment_scratch() values.
  void (*block_moments)(MatrixView<const Real> rows, double* record, double* scratch);
  /// Runs items [first, first + count) of a packed layout, one in each lane. `scratch` holds the cells of `count`
  /// items, rounded up to InstructionSet::unit_rows.
  void (*small_items)(const PlainLayout<Real>& layout, const ProgramRun& run, Index first, Index count, Real* scratch);
  /// One step on one item, whose rows' lengths are multiples of 4 and of group_rows. `scratch` holds a unit of the
  /// longest rows.
  void (*large_step)(const Step& step, Real* cells, const Real* constants, Position where, Part part, Real* scratch);
  /// Repeats one register block's product of probe_depth columns, and returns the floating-point operations.
  Index (*probe_multiply)(Index repeats, Real* scratch);
};

struct LaneKernels;

struct InstructionSet {
  const char* name;
  /// The rows whose random bits come together: one group of floats, and one or two of doubles.
  Index unit_rows;
  TileKernels<float> for_float;
  TileKernels<double> for_double;
  const LaneKernels* lanes;
  /// As in Backend. Their scratch holds sample_scratch() values.
  void (*variates)(const Law& law, const Segments& segments, MatrixView<double> out, double* scratch);
  void (*sums)(const Observations& observations, const Segments& segments, double* records, double* scratch);
  void (*probe_write)(double* data, Index count);
  double (*probe_read)(const double* data, Index count);
};

// The build defines those that suit its processor family.
namespace avx512 {
extern const InstructionSet instruction_set;
}
namespace avx2 {
extern const InstructionSet instruction_set;
}
namespace neon {
extern const InstructionSet instruction_set;
}
namespace scalar {
extern const InstructionSet instruction_set;
}

}  // namespace mvnsim::cpu
