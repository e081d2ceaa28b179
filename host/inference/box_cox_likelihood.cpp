#include "host/inference/box_cox_likelihood.hpp"

#include <algorithm>

#include "host/check/moment_check.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/backend.hpp"

namespace mvnsim {

BoxCoxLikelihood::BoxCoxLikelihood(MatrixView<const double> logs, Device device)
    : logs_(logs), device_(device), confirmed_(device.is_cpu()) {
  if (!device.is_cpu()) logs_on_card_ = to_device(logs, device);
  const Index lines = 3 * logs.rows();
  const Index fitting = floor_power_of_two(device.backend().chunk_bytes() / (lines * Index{sizeof(double)}));
  terms_ = Matrix<double>(lines, std::min(logs.cols(), fitting), device);
}

void BoxCoxLikelihood::confirm(const Eigen::VectorXd& lambdas, MatrixView<const double> terms) const {
  const Matrix<double> theirs = to_host(terms.cols(0, 1));
  std::vector<double> ours(terms.rows());
  const BoxCoxTerms first{logs_.data(), logs_.strides().row, lambdas.data(), ours.data(), 1, logs_.rows(), 1};
  for (Index j = 0; j < logs_.rows(); ++j) first.run<OneLane<double>>(j, 0);
  for (Index i = 0; i < terms.rows(); ++i) {
    require_close(theirs(i, 0), ours[i], rounding<double>(8) * std::abs(ours[i]), device_,
                  [] { return "a Box-Cox power of the first row"; });
  }
  confirm_first_moments(terms.transposed());
}

// With K the inverse covariance of the powers y, and A, B and C the covariances of (y, y'), (y', y') and (y, y''), the
// gradient is the diagonal of K·A.
std::optional<BoxCoxPoint> BoxCoxLikelihood::at(const Eigen::VectorXd& lambdas) {
  const Index p = logs_.rows();
  const MatrixView<const double> logs = device_.is_cpu() ? logs_ : logs_on_card_.view();
  const Vector<double> there = to_device(view_of(lambdas), device_);
  MomentAccumulator<double> sums(3 * p, device_);
  for (Index first = 0; first < logs.cols(); first += terms_.cols()) {
    const MatrixView<double> terms = terms_.view().cols(0, std::min(terms_.cols(), logs.cols() - first));
    device_.backend().map_lanes(BoxCoxTerms{logs.data() + first, logs.strides().row, there.data(), terms.data(),
                                            terms_.cols(), p, terms.cols()},
                                0, p * terms.cols(), {});
    if (!confirmed_ && first == 0 && !lambdas.isZero(0)) {
      confirm(lambdas, terms);
      confirmed_ = true;
    }
    sums.add(terms.transposed());
  }
  const Moments found = sums.result();
  const auto cov = as_eigen(found.cov.view());
  const auto inverse = invert_positive_definite(cov.topLeftCorner(p, p));
  if (!inverse || !cov.allFinite()) return std::nullopt;

  const RowMajor& k = inverse->matrix;
  const RowMajor a_transposed = cov.block(p, 0, p, p);
  const RowMajor ka = product_rows(k, a_transposed);
  RowMajor hessian = k.cwiseProduct(cov.block(p, p, p, p) - product_rows(a_transposed, ka.transpose())) -
                     ka.cwiseProduct(ka.transpose());
  hessian.diagonal() += k.cwiseProduct(cov.block(2 * p, 0, p, p)).rowwise().sum();
  return BoxCoxPoint{lambdas, inverse->log_det / 2, ka.diagonal(), (hessian + hessian.transpose()) / 2};
}

}  // namespace mvnsim
