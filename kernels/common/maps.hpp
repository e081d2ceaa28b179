// Functors that both back ends run through one generic launcher. Each has count(), operator()(index), and cost(), the
// rough number of values that one call touches.
#pragma once

#include <cmath>

#include "kernels/common/arithmetic.hpp"
#include "kernels/common/lane_maps.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// Copies between views of any strides.
template <class Real>
struct CopyValues {
  MatrixView<const Real> from;
  MatrixView<Real> to;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return from.size(); }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return 1; }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index row = i / from.cols();
    const Index col = i % from.cols();
    to(row, col) = from(row, col);
  }
};

/// Decides which points lie on the support of a singular distribution (see docs/covariances.md).
template <class Real>
struct TestSupport {
  MatrixView<const Real> points;
  VectorView<const double> mean;
  VectorView<const double> inverse_sd;  ///< Zero for a constant coordinate.
  VectorView<Real> values;              ///< Receives `inside` or `outside` for each point.
  bool has_null_space;                  ///< If so, `values` holds the squared null-space part of each point.
  double slack;                         ///< The part of the tolerance that is the same for all points.
  double point_epsilon;
  Real inside;
  Real outside;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return points.rows(); }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return points.cols(); }
  MVNSIM_INLINE void operator()(Index row) const {
    double scaled_squares = 0;
    double centred_squares = 0;
    bool constants_match = true;
    for (Index j = 0; j < points.cols(); ++j) {
      const double x = points(row, j);
      const double mu = mean[j];
      const double scaled = x * inverse_sd[j];
      const double centred = (x - mu) * inverse_sd[j];
      scaled_squares += scaled * scaled;
      centred_squares += centred * centred;
      if (inverse_sd[j] == 0 && !(fabs(x - mu) <= 4 * point_epsilon * fabs(mu))) constants_match = false;
    }
    const double tolerance = slack + 4 * point_epsilon * (sqrt(scaled_squares) + sqrt(centred_squares));
    const double distance = has_null_space ? sqrt(static_cast<double>(values[row])) : 0;
    values[row] = constants_match && distance <= tolerance && distance < INFINITY ? inside : outside;
  }
};

/// One level of the binary tree over each run of `span` rows: row i takes in row i + stride, for every other i.
struct AddRows {
  MatrixView<double> rows;
  Index span;
  Index stride;
  /// A call adds every so many columns, so that a card's neighbouring threads read neighbouring values.
  Index column_step;

  [[nodiscard]] MVNSIM_INLINE Index pairs() const { return ceil_div(span - stride, 2 * stride); }
  [[nodiscard]] MVNSIM_INLINE Index count() const { return rows.rows() / span * pairs() * column_step; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return ceil_div(rows.cols(), 8 * column_step); }
  MVNSIM_INLINE void operator()(Index i) const {
    const Index pair = i / column_step;
    const Index row = pair / pairs() * span + pair % pairs() * 2 * stride;
    for (Index j = i % column_step; j < rows.cols(); j += column_step) rows(row, j) += rows(row + stride, j);
  }
};

/// The last entry of each row becomes 1 if the others are finite. If not, the whole row becomes zero.
struct MarkFinite {
  MatrixView<double> rows;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return rows.rows(); }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return ceil_div(rows.cols(), 4); }
  MVNSIM_INLINE void operator()(Index row) const {
    const Index values = rows.cols() - 1;
    bool finite = true;
    for (Index j = 0; j < values; ++j) finite = finite && fabs(rows(row, j)) < INFINITY;
    for (Index j = 0; j < values && !finite; ++j) rows(row, j) = 0;
    rows(row, values) = finite ? 1 : 0;
  }
};

/// Prepares samples for PairSums. A sample has a line of n values for each variable. It gains a line of the rows'
/// squared norms, and each line runs on into its first half again.
struct WrapSamples {
  const double* samples;
  double* wrapped;
  Index sample_count;
  Index n;
  Index dim;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return sample_count * n; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return ceil_div(dim, 2); }
  MVNSIM_INLINE void operator()(Index index) const {
    const Index sample = index / n;
    const Index i = index % n;
    const Index pitch = PairSums::pitch(n);
    double* to = wrapped + sample * (dim + 1) * pitch + i;
    double squares = 0;
    for (Index j = 0; j <= dim; ++j, to += pitch) {
      const double y = j < dim ? samples[(sample * dim + j) * n + i] : squares;
      squares = OneLane<double>::add(squares, OneLane<double>::mul(y, y));
      to[0] = y;
      if (i + n < pitch) to[n] = y;
    }
  }
};

}  // namespace mvnsim
