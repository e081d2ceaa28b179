// Order statistics against those of a normal sample: the Q-Q correlations, and the Q-Q and χ² plots.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/inference/summary.hpp"
#include "host/runtime/eigen.hpp"
#include "mvnsim/diagnostics.hpp"

namespace mvnsim {

/// The ranks, from 0, that a plot of n values shows.
std::vector<Index> plotted_ranks(Index n);

struct QqColumns {
  /// `rows` are complete and in host memory.
  QqColumns(MatrixView<const double> rows, const Summary& summary);

  std::vector<double> correlations;
  std::vector<std::vector<double>> ordered;  ///< Each column standardised, at the plotted ranks.
};

/// Fills in `qq_correlation` and `qq`, given `n`.
void add_qq_tests(Normality& result, QqColumns columns, const NormalityOptions& options);

/// Both take squared distances with divisor n. `simulated` has a row for each sample, or none.
QuantilePlot chi2_plot(Eigen::VectorXd squares, const RowMajor& simulated, Index p);

}  // namespace mvnsim
