#include "host/distributions/spectrum.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "host/runtime/dense.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/random/normals.hpp"

namespace mvnsim {
namespace {

/// Spreads the columns of `values` to the coordinates `varying` of p, and its rows too if `square`.
Matrix<double> embed(const Eigen::MatrixXd& values, const std::vector<Index>& varying, Index p, bool square) {
  Matrix<double> result(square ? p : values.rows(), p);
  std::fill_n(result.data(), result.rows() * p, 0.0);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) result(square ? varying[i] : i, varying[j]) = values(i, j);
  }
  return result;
}

/// ln det(BᵀB), where B is orthonormal columns with their rows scaled.
double log_gram_determinant(const Eigen::MatrixXd& tall, const Eigen::VectorXd& row_sizes) {
  // Centring the sizes keeps the squares of both the largest and the smallest in range.
  const double scale = std::sqrt(row_sizes.maxCoeff()) * std::sqrt(row_sizes.minCoeff());
  if (row_sizes.maxCoeff() <= 16 * row_sizes.minCoeff()) {  // The condition of BᵀB is then at most 256.
    const auto inverse = invert_positive_definite(gram(tall.transpose() / scale));
    if (inverse) return inverse->log_det + 2 * static_cast<double>(tall.cols()) * std::log(scale);
  }
  // Householder QR is accurate for rows of very different sizes only if the largest come first.
  std::vector<Index> order(tall.rows());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return row_sizes[a] > row_sizes[b]; });
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(tall(order, Eigen::all) / scale);
  double sum = 0;
  for (Index i = 0; i < tall.cols(); ++i) sum += 2 * (std::log(std::abs(qr.matrixQR()(i, i))) + std::log(scale));
  return sum;
}

}  // namespace

double estimate_smallest_eigenvalue(MatrixView<const double> lower) {
  constexpr int iterations = 3;
  const Index p = lower.rows();
  const Eigen::Map<const RowMajor> factor(lower.data(), p, p);
  Eigen::VectorXd v(p);
  random::row_normals(v.data(), p, 0, 0, random::Purpose::probes);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    v.normalize();
    for (Index i = 0; i < p; ++i) v[i] = (v[i] - factor.row(i).head(i).dot(v.head(i))) / factor(i, i);
    for (Index i = p - 1; i >= 0; --i) {
      v[i] /= factor(i, i);
      v.head(i) -= v[i] * factor.row(i).head(i).transpose();
    }
    if (!std::isfinite(v.norm())) return 0;
  }
  return 1 / v.norm();
}

Spectrum decide_rank(const Standardised& covariance, double noise, bool factors_needed) {
  const Index p = covariance.sd.size();
  std::vector<Index> varying;
  for (Index i = 0; i < p; ++i) {
    if (covariance.sd[i] > 0) varying.push_back(i);
  }
  const Index count = std::ssize(varying);
  const RowMajor correlation = as_eigen(covariance.correlation.view())(varying, varying);

  EigenSystem system = symmetric_eigen(correlation, Device::cpu(), factors_needed);
  const Eigen::VectorXd values = system.values;
  Spectrum spectrum{values[0], std::max(noise, -2 * values[0]), {}};
  if (spectrum.smallest < -1e-5 * std::sqrt(static_cast<double>(count))) {
    throw NotPositiveSemidefinite(
        fmt::format("not a covariance matrix: its correlation matrix has the eigenvalue {:.3g}", spectrum.smallest));
  }
  const Index rank = (values.array() > spectrum.cut).count();
  if (rank == count && !factors_needed) return spectrum;

  if (!factors_needed) system = symmetric_eigen(correlation);
  const Eigen::VectorXd sd = Eigen::Map<const Eigen::VectorXd>(covariance.sd.data(), p)(varying);
  const Eigen::VectorXd roots = system.values.tail(rank).cwiseSqrt();
  const Eigen::MatrixXd kept = system.vectors.bottomRows(rank).transpose();
  const Eigen::MatrixXd tall = sd.asDiagonal() * kept * roots.asDiagonal();
  const Eigen::MatrixXd rows = system.vectors * sd.cwiseInverse().asDiagonal();
  spectrum.factors = EigenFactors{embed(product_rows(tall, kept), varying, p, true),
                                  embed(roots.cwiseInverse().asDiagonal() * rows.bottomRows(rank), varying, p, false),
                                  embed(rows.topRows(count - rank), varying, p, false),
                                  log_gram_determinant(sd.asDiagonal() * kept, sd) + 2 * roots.array().log().sum()};
  return spectrum;
}

}  // namespace mvnsim
