#include "host/studies/table_sources.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <cmath>

namespace mvnsim {
namespace {

/// A column counts as nearly determined if the others leave less than this share of its standard deviation.
constexpr double least_residual = 1e-2;

}  // namespace

TableSources::TableSources(MatrixView<const double> table, const NormalModel& moments)
    : from_data(RowMajor::Zero(moments.rank, moments.dim())), rows(table.rows(), moments.rank) {
  const auto x = as_eigen(table);
  const auto count = static_cast<double>(table.rows());
  const Eigen::VectorXd centre = as_eigen(moments.mean.view().as_column());
  const Eigen::VectorXd scales = as_eigen(moments.inverse_sd.view().as_column());
  const Eigen::MatrixXd standardised = (x.rowwise() - centre.transpose()) * (scales / std::sqrt(count)).asDiagonal();
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(standardised);
  const auto& order = qr.colsPermutation().indices();
  const Index rank = moments.rank;
  const Eigen::MatrixXd residuals = qr.matrixR()
                                        .topLeftCorner(rank, rank)
                                        .triangularView<Eigen::Upper>()
                                        .solve(Eigen::MatrixXd::Identity(rank, rank));

  Index kept = 0;
  for (; kept < rank && std::abs(qr.matrixR()(kept, kept)) >= least_residual; ++kept) {
    from_data(kept, order[kept]) = std::ldexp(1.0, std::ilogb(scales[order[kept]]));
  }
  for (Index k = kept; k < rank; ++k) {
    for (Index j = 0; j <= k; ++j) from_data(k, order[j]) = residuals(j, k) * scales[order[j]];
  }

  auto u = as_eigen(rows.view());
  u.noalias() = x * from_data.transpose();
  mean = u.colwise().mean();
  const Eigen::MatrixXd centred = (u.rowwise() - mean.transpose()) / std::sqrt(count);
  const Eigen::LLT<Eigen::MatrixXd> covariance(centred.transpose() * centred);
  whitening = covariance.matrixL().solve(Eigen::MatrixXd::Identity(rank, rank));

  const Eigen::VectorXd sd = as_eigen(moments.sd.view().as_column());
  mixing = sd.asDiagonal() * covariance.solve(centred.transpose() * standardised).transpose();
  base = centre - mixing * mean;
  for (Index k = 0; k < kept; ++k) {
    mixing.row(order[k]) = Eigen::RowVectorXd::Unit(rank, k) / from_data(k, order[k]);
    base[order[k]] = 0;
  }
}

}  // namespace mvnsim
