#include "host/distributions/factor_scores.hpp"

#include <Eigen/QR>
#include <Eigen/SVD>
#include <algorithm>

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
  const Eigen::ArrayXd norms = k > 0 ? Eigen::ArrayXd(w.rowwise().norm()) : Eigen::ArrayXd::Zero(p);
  noise = (variances.array() > 1e-24 * norms.square()).select(variances, 0);
  const auto noisy = noise.array() > 0;
  rank = noisy.count();
  log_det = noisy.select(variances.array().log(), 0).sum();
  if (k == 0) return;

  // The coordinates without noise decide the factors in some directions, and leave the others free.
  MatrixXd free = MatrixXd::Identity(k, k);
  RowMajor exact_scores;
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
  const Index count = free.cols();
  MatrixXd stacked(p + count, count);
  stacked.topRows(p).noalias() = w * free;
  stacked.topRows(p).array().colwise() *= inverse_sd.array();
  stacked.bottomRows(count).setIdentity();
  // With the largest rows first and pivoted columns, QR is accurate row by row, however unequal the variances are.
  const Eigen::VectorXd sizes = stacked.rowwise().squaredNorm();
  Eigen::PermutationMatrix<Eigen::Dynamic> order(p + count);
  order.setIdentity();
  std::stable_sort(order.indices().begin(), order.indices().end(), [&](int a, int b) { return sizes[a] > sizes[b]; });
  stacked = order.transpose() * stacked;
  const Eigen::ColPivHouseholderQR<Eigen::Ref<MatrixXd>> qr(stacked);
  const MatrixXd r = qr.matrixQR().topRows(count).triangularView<Eigen::Upper>();
  log_det += log_det_of_gram(r);
  MatrixXd q = MatrixXd::Identity(p + count, count);
  q.applyOnTheLeft(Eigen::householderSequence(qr.matrixQR(), qr.hCoeffs()));
  q = order * q;
  q.topRows(p).array().colwise() *= inverse_sd.array();
  const MatrixXd pivoted = free * qr.colsPermutation();
  scores.noalias() = r.triangularView<Eigen::Upper>().solve<Eigen::OnTheRight>(pivoted) * q.topRows(p).transpose();
  if (exact_scores.size() > 0) scores += (MatrixXd::Identity(k, k) - scores * w) * exact_scores;
}

}  // namespace mvnsim
