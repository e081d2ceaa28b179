// The second table of kernels that is built for each instruction set: the functors, and work on strips.
#pragma once

#include "kernels/common/any_map.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim::cpu {

template <class Functor>
struct LaneMapKernel {
  void (*run)(const Functor& functor, Index row, Index begin, Index end);
};

template <class Variant>
struct LaneMapKernels;
template <class... Functors>
struct LaneMapKernels<OneOf<Functors...>> : LaneMapKernel<Functors>... {};

template <class Functor>
struct MapKernel {
  void (*run)(const Functor& functor, Index begin, Index end);
};

template <class Variant>
struct MapKernels;
template <class... Functors>
struct MapKernels<OneOf<Functors...>> : MapKernel<Functors>... {};

/// Replaces two adjacent rows (x, y) by (c·x + s·y, c·y - s·x).
struct Rotation {
  double c;
  double s;
};

/// Reflections I - tau·u·uᵀ that act one after the other, in one pass over memory.
struct Reflections {
  static constexpr int count = 3;

  const double* u[count];
  double tau[count];
  double overlap[count][count];  ///< u[a]·u[b], for b < a.
};

/// A *strip* is `strip_width` columns of a matrix, stored row by row. The kernels on one cover its rows [begin, end).
struct LaneKernels {
  LaneMapKernels<AnyLaneMap> maps;
  MapKernels<AnyMap<float>> float_maps;
  MapKernels<AnyMap<double>> double_maps;

  Index strip_width;
  /// Subtracts v·wᵀ + w·vᵀ from the strip whose first column is `left`, and then writes its part of uᵀA to `product`.
  void (*update_and_multiply)(double* strip, Index left, Index begin, Index end, const double* v, const double* w,
                              const double* u, double* product);
  /// Multiplies from the left.
  void (*reflect)(double* strip, Index begin, Index end, const Reflections& by);
  /// Applies one rotation to each pair of adjacent rows, from the top down.
  void (*rotate)(double* strip, Index begin, Index end, const Rotation* rotations);
  /// Multiplies the first `size` rows by the inverse of a lower triangle, whose rows are `pitch` apart.
  void (*substitute)(double* strip, Index size, const double* lower, Index pitch);
};

}  // namespace mvnsim::cpu
