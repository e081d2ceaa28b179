// What makes a matrix a covariance matrix, entry by entry, and its correlation matrix.
#pragma once

#include <cmath>

#include "mvnsim/array.hpp"

namespace mvnsim {

/// On the scale of correlations, anything this small is far below rounding. Left in, entries that fade with distance
/// become subnormal numbers, on which many processors are a hundred times slower.
inline double unless_negligible(double value) { return std::abs(value) < 0x1p-100 ? 0 : value; }

struct Standardised {
  Vector<double> sd;
  Vector<double> inverse_sd;   ///< Zero for a constant coordinate.
  Matrix<double> correlation;  ///< A constant coordinate has the row and column of the identity.
  double norm = 0;             ///< The correlation matrix's 1-norm, which bounds its largest eigenvalue.
};

/// Symmetrises a contiguous square matrix in host memory whose entries have the relative precision `epsilon`.
/// Throws InvalidArgument at an entry that no covariance matrix can have.
Standardised standardise(MatrixView<double> covariance, double epsilon);

}  // namespace mvnsim
