// The second table of kernels that is built for each instruction set: those that give each lane a column of its own.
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

/// Replaces two adjacent rows (x, y) by (c·x + s·y, c·y - s·x).
struct Rotation {
  double c;
  double s;
};

/// A *strip* is `strip_width` columns of a matrix, stored row by row. The kernels on one cover its rows [begin, end).
struct LaneKernels {
  LaneMapKernels<AnyLaneMap> maps;

  Index strip_width;
  /// Subtracts v·wᵀ + w·vᵀ from the strip whose first column is `left`, and then writes its part of uᵀA to `product`.
  void (*update_and_multiply)(double* strip, Index left, Index begin, Index end, const double* v, const double* w,
                              const double* u, double* product);
  /// Multiplies by I - tau·u·uᵀ from the left.
  void (*reflect)(double* strip, Index begin, Index end, const double* u, double tau);
  /// Applies one rotation to each pair of adjacent rows, from the top down.
  void (*rotate)(double* strip, Index begin, Index end, const Rotation* rotations);
};

}  // namespace mvnsim::cpu
