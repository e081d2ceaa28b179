// The principal axes of a distribution or of data.
#pragma once

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/data.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

struct PcaOptions {
  bool correlation = false;  ///< Divides each variable by its standard deviation first.
  Index keep = 0;            ///< How many components to return; zero for all.
};

struct PrincipalComponents {
  Index n = 0;  ///< Zero for a distribution.
  Index skipped_rows = 0;
  Vector<double> mean;
  Vector<double> scale;       ///< What each variable was divided by.
  Vector<double> variances;   ///< Descending; for data, with divisor n - 1.
  Vector<double> explained;   ///< Their shares of the total variance.
  Matrix<double> components;  ///< Unit rows, with their largest entry positive.

  /// Writes the coordinates of each row along the components, and waits. Both views are on `device`, or both in host
  /// memory. A row with a NaN gets NaN.
  template <class Real>
  MVNSIM_API void scores(MatrixView<const Real> rows, MatrixView<Real> out, Device device = {}) const;
};

template <class Real>
MVNSIM_API PrincipalComponents pca(const Normal<Real>& normal, PcaOptions options = {}, const Labels& labels = {});

/// Makes one pass over the rows. A constant column is refused only with `correlation`. Of n ≤ p rows it returns at most
/// n - 1 components, since the rest have no variance.
MVNSIM_API PrincipalComponents pca(const Data& data, PcaOptions options = {});

/// The points within a Mahalanobis distance of the mean.
struct Ellipsoid {
  double squared_radius = 0;  ///< The χ² quantile, with the rank as its degrees of freedom.
  Vector<double> half_axes;   ///< Descending.
  Matrix<double> directions;  ///< As PrincipalComponents::components.
  double log_volume = 0;      ///< In as many dimensions as the rank.
};

/// The one that holds a draw with probability `coverage`.
template <class Real>
MVNSIM_API Ellipsoid ellipsoid(const Normal<Real>& normal, double coverage);

}  // namespace mvnsim
