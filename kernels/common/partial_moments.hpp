// The moments of a run of rows, and how two runs combine (Chan, Golub and LeVeque, 1979).
#pragma once

#include <vector>

#include "kernels/common/arithmetic.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim {

/// A record is p means, then the lower triangle of Σ (x - mean)(x - mean)ᵀ row by row.
MVNSIM_INLINE constexpr Index moment_record_size(Index p) { return p + triangle_index(p, 0); }
MVNSIM_INLINE constexpr Index scatter_index(Index p, Index i, Index j) { return p + triangle_index(i, j); }

/// From a block's first value to the origin of its sums, given the way to a rough mean. If many float32 values were
/// measured from a short number, their squares would end alike, and the roundings of their sum would lean one way.
template <class Real>
MVNSIM_INLINE double origin_offset(double to_mean, Index rows) {
  constexpr double nearly_one = 1.0031415926535898;
  return sizeof(Real) == 4 && rows > 32 ? to_mean * nearly_one : to_mean;
}

/// The entries of the record of a run `a` followed by a run `b`.
class MomentMerge {
 public:
  MVNSIM_INLINE MomentMerge(Index p, const double* a, Index a_rows, const double* b, Index b_rows)
      : p_(p),
        a_(a),
        b_(b),
        b_share_(static_cast<double>(b_rows) / static_cast<double>(a_rows + b_rows)),
        weight_(static_cast<double>(a_rows) * b_share_) {}

  [[nodiscard]] MVNSIM_INLINE double mean(Index i) const { return a_[i] + (b_[i] - a_[i]) * b_share_; }
  [[nodiscard]] MVNSIM_INLINE double scatter(Index i, Index j) const {
    const Index at = scatter_index(p_, i, j);
    return (a_[at] + b_[at]) + (b_[i] - a_[i]) * weight_ * (b_[j] - a_[j]);
  }

 private:
  Index p_;
  const double* a_;
  const double* b_;
  double b_share_;
  double weight_;
};

struct PartialMoments {
  PartialMoments(Index dim, Index row_count) : p(dim), rows(row_count), record(moment_record_size(dim)) {}

  /// Takes in the rows that follow these.
  void merge(const PartialMoments& next) {
    const MomentMerge merged(p, record.data(), rows, next.record.data(), next.rows);
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j <= i; ++j) record[scatter_index(p, i, j)] = merged.scatter(i, j);
    }
    for (Index i = 0; i < p; ++i) record[i] = merged.mean(i);
    rows += next.rows;
  }

  Index p;
  Index rows;
  std::vector<double> record;
};

}  // namespace mvnsim
