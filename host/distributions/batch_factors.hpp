// The factors of many covariances, in host memory.
#pragma once

#include <utility>
#include <vector>

#include "mvnsim/normal.hpp"

namespace mvnsim {

struct BatchFactors {
  /// The batched Cholesky serves every member that is plainly of full rank. Each other one becomes a Normal of its own.
  BatchFactors(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon, Device device);

  /// A row for each member, with the transpose of L or of its inverse.
  Matrix<double> factors;
  Matrix<double> whiteners;
  Vector<double> log_peaks;
  /// Their rows of `whiteners` and `log_peaks` mean nothing.
  std::vector<std::pair<Index, Normal<double>>> special;
};

}  // namespace mvnsim
