// The Box-Cox likelihood of some columns, with its first two derivatives.
#pragma once

#include <optional>

#include "host/runtime/eigen.hpp"
#include "mvnsim/device.hpp"

namespace mvnsim {

/// f(λ) = ½ ln det of the covariance of (exp λu - 1)/λ. With centred logarithms u, the log-likelihood is a constant
/// less n·f.
struct BoxCoxPoint {
  Eigen::VectorXd lambdas;
  double value;
  Eigen::VectorXd gradient;
  RowMajor hessian;
};

class BoxCoxLikelihood {
 public:
  /// `logs` has a contiguous row for each column of the data, is in host memory, and must outlive this.
  BoxCoxLikelihood(MatrixView<const double> logs, Device device);

  [[nodiscard]] double n() const { return static_cast<double>(logs_.cols()); }
  /// Nothing where the covariance is singular.
  [[nodiscard]] std::optional<BoxCoxPoint> at(const Eigen::VectorXd& lambdas);

 private:
  void confirm(const Eigen::VectorXd& lambdas, MatrixView<const double> terms) const;

  MatrixView<const double> logs_;
  Device device_;
  Matrix<double> logs_on_card_;
  Matrix<double> terms_;
  bool confirmed_;
};

}  // namespace mvnsim
