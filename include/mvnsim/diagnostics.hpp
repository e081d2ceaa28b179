// Whether data look normal, and which rows do not. docs/diagnostics.md defines the statistics.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/data.hpp"

namespace mvnsim {

struct NormalityTest {
  double statistic = 0;
  double p_value = 0;
  double p_value_se = 0;  ///< From the simulation; zero without one.
  bool simulated = false;
  /// The 5% and 95% points of the statistic for normal data.
  double point_05 = 0;
  double point_95 = 0;
};

/// Up to 200 order statistics, denser in the tails, with the band in which each falls for 95% of normal samples.
struct QuantilePlot {
  std::vector<double> expected;
  std::vector<double> lower;
  std::vector<double> upper;
  bool simulated = false;
  std::vector<std::vector<double>> observed;  ///< A list for each variable.
};

struct NormalityOptions {
  std::uint64_t seed = 0;
  /// Normal samples to simulate. Zero takes the asymptotic laws. By default it is as many as take a few seconds on two
  /// cores, up to 9999, or zero if that is under 399. The default depends on the data's shape alone.
  std::optional<Index> replicates{};
};

inline constexpr Index max_null_replicates = 10'000'000;

struct Normality {
  Index n = 0;
  Index skipped_rows = 0;
  Index replicates = 0;                       ///< Behind the three joint tests.
  std::vector<NormalityTest> qq_correlation;  ///< For each column. Small values reject.
  NormalityTest mardia_skewness;
  NormalityTest mardia_kurtosis;  ///< Two-sided.
  NormalityTest henze_zirkler;
  Index henze_zirkler_rows = 0;  ///< Its cost is quadratic, so of very many rows it takes an even spread.
  QuantilePlot qq;               ///< Of the standardised columns.
  QuantilePlot chi2;             ///< Of the squared distances.
};

/// Holds the rows in memory, and needs p + 2 of them.
MVNSIM_API Normality normality(const Data& data, NormalityOptions options = {});

/// The statistics of Normality::qq_correlation alone.
MVNSIM_API std::vector<double> qq_correlation(const Data& data);

struct Outliers {
  Index n = 0;
  Index skipped_rows = 0;
  Vector<double> squared_distances;  ///< With divisor n - 1, for every row; NaN for a skipped one.
  double alpha = 0;
  double cutoff = 0;        ///< What a normal row's squared distance exceeds with probability alpha, exactly.
  std::vector<Index> rows;  ///< Those beyond it, from 0.
};

/// `alpha` is 0.05/n by default. It holds the rows in memory, and needs p + 2 of them.
MVNSIM_API Outliers outliers(const Data& data, std::optional<double> alpha = std::nullopt);

}  // namespace mvnsim
