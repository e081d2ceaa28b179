// The coordinates in which a resampled table is summed.
#pragma once

#include "host/distributions/normal_model.hpp"
#include "host/runtime/eigen.hpp"

namespace mvnsim {

/// As many coordinates u as the table's rank, with x = base + mixing·u.
///
/// Most are columns of the table, scaled by a power of two. That is exact, so a wild value in one column spoils neither
/// the other columns nor the samples that miss it, as whitening would. A column that the others nearly determine is
/// replaced by what they leave of it, so that a sample's S is not taken for singular on its account.
struct TableSources {
  TableSources(MatrixView<const double> table, const NormalModel& moments);

  RowMajor from_data;  ///< u = from_data·x
  Matrix<double> rows;
  Eigen::VectorXd mean;
  RowMajor whitening;
  RowMajor mixing;
  Eigen::VectorXd base;
};

}  // namespace mvnsim
