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

  /// A row for each member with the transpose of its factor, or of that factor's inverse. Both are found afresh.
  [[nodiscard]] Matrix<double> transposes(bool inverse) const;

  [[nodiscard]] MatrixView<const double> triangles() const { return records.view().cols(0, records.cols() - p_); }
  [[nodiscard]] MatrixView<const double> means() const {
    return records.view().cols(records.cols() - p_, records.cols());
  }

  /// For each member the lower triangle of its covariance, then its mean.
  Matrix<double> records;
  Vector<double> log_peaks;
  /// Their inverses and peaks mean nothing.
  std::vector<std::pair<Index, Normal<double>>> special;

 private:
  /// From the triangles to host memory.
  void run(const Executable& program, Index first, MatrixView<double> out) const;

  Index p_;
  Device device_;
};

}  // namespace mvnsim
