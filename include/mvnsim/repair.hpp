// From a symmetric matrix that is not a covariance matrix to one that is.
#pragma once

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"

namespace mvnsim {

struct RepairOptions {
  /// The least eigenvalue that the correlation matrix may have. With zero, a matrix that needs repair becomes singular.
  double min_eigenvalue = 0;
  double epsilon = 0x1p-52;  ///< The relative precision of the entries, by which symmetry is judged.
  Device device = {};        ///< For the eigendecompositions.
};

struct Repair {
  Matrix<double> cov;
  double distance = 0;             ///< Between the two correlation matrices, in the Frobenius norm.
  double largest_change = 0;       ///< Of a correlation.
  double smallest_eigenvalue = 0;  ///< Of the correlation matrix that was given.
  Index iterations = 0;
};

/// Keeps the variances, and replaces the correlations by the nearest valid ones. A valid matrix comes back unchanged.
/// Throws InvalidArgument at a negative variance, a missing entry or asymmetry.
MVNSIM_API Repair nearest_covariance(MatrixView<const double> matrix, RepairOptions options = {});

}  // namespace mvnsim
