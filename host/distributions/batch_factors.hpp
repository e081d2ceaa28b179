// The factors of many covariances, in host memory.
#pragma once

#include <utility>
#include <vector>

#include "kernels/backend.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

class BatchFactors {
 public:
  /// The batched Cholesky serves every member that is plainly of full rank. Each other one becomes a Normal of its own.
  BatchFactors(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon, Device device);

  /// The transposes of the factors' inverses, which only densities need.
  [[nodiscard]] Matrix<double> whiteners() const;

  /// Each has a row for each member.
  Matrix<double> triangles;  ///< The lower one of its covariance.
  Matrix<double> factors;    ///< The transpose of its factor.
  Vector<double> log_peaks;
  /// Their whiteners and peaks mean nothing.
  std::vector<std::pair<Index, Normal<double>>> special;

 private:
  void factor(Index first, MatrixView<double> lower, MatrixView<double> inverse) const;

  Index p_;
  Device device_;
  std::unique_ptr<Executable> program_;
};

}  // namespace mvnsim
