#include "host/distributions/factor_scores.hpp"

#include <Eigen/QR>
#include <Eigen/SVD>

namespace mvnsim {
namespace {

using Eigen::MatrixXd;

/// Singular values below this share of the largest count as zero, as eigenvalues below its square do for a covariance.
constexpr double least_singular_value = 5e-8;

/// The R of its QR decomposition, padded with zeros to a square.
MatrixXd triangle_of(MatrixXd tall) {
  const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(tall);
  MatrixXd r = MatrixXd::Zero(tall.cols(), tall.cols());
  const Index rows = std::min(tall.rows(), tall.cols());
  r.topRows(rows) = qr.matrixQR().topRows(rows).triangularView<Eigen::Upper>();
  return r;
}

double log_det_of_gram(const MatrixXd& triangle) { return 2 * triangle.diagonal().array().abs().log().sum(); }

}  // namespace

FactorScores::FactorScores(MatrixView<const double> loadings, const Eigen::VectorXd& variances) {
  const auto w = as_eigen(loadings).transpose();
  const Index p = variances.size();
  const Index k = w.cols();
  const auto noisy = variances.array() > 0;
  rank = noisy.count();
  log_det = noisy.select(variances.array().log(), 0).sum();
  if (k == 0) return;

  // The coordinates without noise decide the factors in some directions, and leave the others free.
  MatrixXd free = MatrixXd::Identity(k, k);
  const Eigen::ArrayXd norms = w.rowwise().norm();
  const Eigen::VectorXd exact = (!noisy && norms > 0).select(norms.inverse(), 0);
  if (!exact.isZero(0)) {
    const Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner> svd(triangle_of(exact.asDiagonal() * w),
                                                                    Eigen::ComputeFullV);
    const Eigen::ArrayXd values = svd.singularValues();
    const Index decided = (values > least_singular_value * values[0]).count();
    const MatrixXd span = svd.matrixV().leftCols(decided);
    const MatrixXd shrunk = span * values.head(decided).inverse().matrix().asDiagonal();
    exact_scores = shrunk * (exact.cwiseAbs2().asDiagonal() * (w * shrunk)).transpose();
    free = svd.matrixV().rightCols(k - decided);
    dropped = decided < k ? values[decided] : 0;
    rank += decided;
    log_det += log_det_of_gram(triangle_of(exact.cwiseSign().asDiagonal() * (w * span)));
  }
  if (free.cols() == 0) {
    scores = exact_scores;
    return;
  }

  // The free ones are a ridge regression on the noisy coordinates.
  const Eigen::VectorXd inverse_sd = noisy.select(variances.array().rsqrt(), 0);
  MatrixXd stacked(p + free.cols(), free.cols());
  stacked.topRows(p).noalias() = w * free;
  stacked.topRows(p).array().colwise() *= inverse_sd.array();
  stacked.bottomRows(free.cols()).setIdentity();
  const MatrixXd r = triangle_of(stacked);
  log_det += log_det_of_gram(r);
  auto q = stacked.topRows(p);
  r.triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(q);
  q.array().colwise() *= inverse_sd.array();
  scores.noalias() = r.triangularView<Eigen::Upper>().solve<Eigen::OnTheRight>(free) * q.transpose();
  if (exact_scores.size() > 0) scores += (MatrixXd::Identity(k, k) - scores * w) * exact_scores;
}

}  // namespace mvnsim
