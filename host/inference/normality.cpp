#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/distributions/normal_model.hpp"
#include "host/inference/joint_statistics.hpp"
#include "host/inference/null_laws.hpp"
#include "host/inference/quantile_plots.hpp"
#include "host/runtime/dense.hpp"
#include "mvnsim/diagnostics.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

/// What the default simulation may cost: under three seconds on two cores.
constexpr double affordable_cycles = 1.5e10;

Index default_replicates(Index n, Index p) {
  const auto hundreds = static_cast<Index>(std::min(affordable_cycles / null_sample_cycles(n, p) / 100, 100.0));
  return hundreds >= 4 ? 100 * hundreds - 1 : 0;
}

/// The rows whose pairs take a few seconds. Up to p² rows, the skewness needs all pairs anyway.
Index most_paired_rows(Index p) {
  return std::max(static_cast<Index>(4e5 / std::sqrt(static_cast<double>(std::max<Index>(p, 16)))), p * p);
}

/// A row for each variable. The model has the rows' mean, and their covariance with divisor n - 1.
RowMajor whiten(MatrixView<const double> rows, const Normal<double>& model) {
  const auto n = static_cast<double>(rows.rows());
  const RowMajor whitener = as_eigen(model.model().whitener()) * std::sqrt(n / (n - 1));
  RowMajor whitened(rows.cols(), rows.rows());
  AffineMap{view_of(whitener), model.mean()}.apply(rows, view_of(whitened).transposed(), Device::cpu());
  return whitened;
}

double excess_of_spread_rows(const RowMajor& whitened, Index count, Device device) {
  RowMajor some(count, whitened.rows());
  for (Index i = 0; i < count; ++i) some.row(i) = whitened.col(i * whitened.cols() / count);
  const Summary summary(view_of(some));
  const Normal<double> model(summary.mean, summary.cov, summed_epsilon);
  // The statistic is defined as 4n for a singular sample.
  const bool singular = model.rank() < model.dim() || as_eigen(model.covariance()).diagonal().minCoeff() < 1e-20;
  return singular ? 4 * static_cast<double>(count) - 1 : joint_statistics(whiten(view_of(some), model), device).excess;
}

NormalityTest test_against(const NullSamples& null, const JointStatistics& observed, double JointStatistics::* which,
                           Rejects rejects) {
  std::vector<double> values;
  for (const JointStatistics& sample : null.statistics) {
    if (!std::isnan(sample.*which)) values.push_back(sample.*which);
  }
  std::ranges::sort(values);
  return simulated_test(observed.*which, values, rejects);
}

}  // namespace

std::vector<double> qq_correlation(const Data& data) {
  const HeldRows held = hold_rows(data);
  const Summary summary(with_rows(data, held.view));
  summary.require_rows(3, "a Q-Q correlation");
  summary.require_variation();
  return QqColumns((summary.skipped_rows > 0 ? complete_rows(held.view, {}) : HeldRows{held.view}).view, summary)
      .correlations;
}

Normality normality(const Data& data, NormalityOptions options) {
  if (options.replicates && (*options.replicates < 0 || *options.replicates > max_null_replicates)) {
    throw InvalidArgument(
        fmt::format("the replicates must number from 0 to {}, not {}", max_null_replicates, *options.replicates));
  }
  const HeldRows held = hold_rows(data);
  const Summary summary(with_rows(data, held.view));
  const Index p = held.view.cols();
  const Index n = summary.n;
  const Normal<double> model = summary.full_rank_model(p + 2, "a test of normality");
  const HeldRows complete = complete_rows(held.view, {});

  Normality result;
  result.n = n;
  result.skipped_rows = summary.skipped_rows;
  result.replicates = options.replicates.value_or(default_replicates(n, p));
  result.henze_zirkler_rows = std::min(n, most_paired_rows(p));
  if (result.replicates > 0 && result.henze_zirkler_rows < n) {
    throw InvalidArgument(fmt::format("p-values can be simulated for up to {} rows of {} columns, and there are {}",
                                      result.henze_zirkler_rows, p, n));
  }
  add_qq_tests(result, {complete.view, summary}, options);

  const RowMajor whitened = whiten(complete.view, model);
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(n);
  for (const auto variable : whitened.rowwise()) squares += variable.cwiseAbs2();
  const JointStatistics observed =
      result.henze_zirkler_rows == n
          ? joint_statistics(whitened, data.device)
          : JointStatistics{skewness_by_third_moments(whitened), squares.cwiseAbs2().mean(),
                            excess_of_spread_rows(whitened, result.henze_zirkler_rows, data.device)};

  NullSamples null;
  if (result.replicates > 0) {
    null = simulate_joint_statistics(n, p, result.replicates, plotted_ranks(n), options.seed, data.device);
    result.mardia_skewness = test_against(null, observed, &JointStatistics::skewness, Rejects::large);
    result.mardia_kurtosis = test_against(null, observed, &JointStatistics::kurtosis, Rejects::either);
    result.henze_zirkler = test_against(null, observed, &JointStatistics::excess, Rejects::large);
  } else {
    result.mardia_skewness = asymptotic_skewness(observed.skewness, n, p);
    result.mardia_kurtosis = asymptotic_kurtosis(observed.kurtosis, n, p);
    result.henze_zirkler = asymptotic_henze_zirkler(observed.excess, result.henze_zirkler_rows, p);
  }
  for (const auto value : {&NormalityTest::statistic, &NormalityTest::point_05, &NormalityTest::point_95}) {
    result.henze_zirkler.*value += 1;
  }
  result.chi2 = chi2_plot(std::move(squares), null.ordered, p);
  return result;
}

}  // namespace mvnsim
