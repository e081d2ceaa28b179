#include "host/inference/quantile_plots.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/sort/insert_sort/insert_sort.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <numeric>
#include <span>

#include "host/distributions/program_builder.hpp"
#include "host/inference/joint_statistics.hpp"
#include "host/inference/null_laws.hpp"

namespace mvnsim {
namespace {

constexpr Index most_plotted = 200;
/// From here on the Q-Q statistic's law only shifts with n.
constexpr Index largest_simulated = 10000;
/// Sorting and summing cost about this many multiply-adds a value.
constexpr Index work_per_value = 200;

/// Long double would be three times slower, for nothing.
using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using StandardNormal = boost::math::normal_distribution<double, Policy>;

double position(Index rank, Index n) { return (static_cast<double>(rank) + 0.5) / static_cast<double>(n); }

/// The normal quantiles of n ranks, as a unit vector.
Eigen::VectorXd unit_scores(Index n) {
  constexpr Index step = 8192;
  Eigen::VectorXd scores(n);
  const Index half = ceil_div(n, 2);
  Device::cpu().backend().for_each_task(ceil_div(half, step), step * work_per_value, [&](Index task) {
    for (Index i = task * step; i < std::min(half, (task + 1) * step); ++i) {
      scores[i] = quantile(StandardNormal(), position(i, n));
      scores[n - 1 - i] = -scores[i];
    }
  });
  scores.normalize();
  return scores;
}

/// Standard normals fall about one to a bucket, which leaves little to the insertion sort. That is three times as fast
/// as comparing.
Eigen::VectorXd sorted_normals(std::span<const double> values) {
  const auto buckets = static_cast<double>(4 * values.size());
  const auto bucket = [&](double z) { return static_cast<int>(std::clamp(z / 8 + 0.5, 0.0, 1.0) * buckets); };
  std::vector<int> starts(4 * values.size() + 2);
  for (const double z : values) ++starts[bucket(z) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Eigen::VectorXd sorted(values.size());
  for (const double z : values) sorted[starts[bucket(z)]++] = z;
  boost::sort::insert_sort(sorted.data(), sorted.data() + sorted.size());
  return sorted;
}

/// Standardises ascending values, and returns their correlation with the scores.
double correlate(Eigen::VectorXd& values, const Eigen::VectorXd& scores) {
  values.array() -= values.mean();
  const double root = std::sqrt(static_cast<double>(values.size() - 1));
  values *= root / values.norm();
  return std::min(values.dot(scores) / root, 1.0);
}

void add_simulated_envelope(QuantilePlot& plot, const RowMajor& ordered) {
  plot.simulated = true;
  for (const auto column : ordered.colwise()) {
    std::vector<double> values(column.begin(), column.end());
    std::ranges::sort(values);
    plot.lower.push_back(quantile_of(values, 0.025));
    plot.upper.push_back(quantile_of(values, 0.975));
  }
}

/// The Beta law of an order statistic, narrowed because the parameters were estimated. That takes explained(x)/n off
/// the variance at the quantile x.
template <class Law, class Explained>
void add_asymptotic_envelope(QuantilePlot& plot, const Law& law, Index n, Explained explained) {
  for (const Index rank : plotted_ranks(n)) {
    const double share = position(rank, n);
    const double x = quantile(law, share);
    const double kept = std::sqrt(std::max(1 - explained(x) * std::pow(pdf(law, x), 2) / (share * (1 - share)), 0.0));
    for (const auto& [level, bounds] : {std::pair{0.025, &plot.lower}, {0.975, &plot.upper}}) {
      const double bound =
          boost::math::ibeta_inv(static_cast<double>(rank + 1), static_cast<double>(n - rank), level, Policy());
      bounds->push_back(x + kept * (quantile(law, bound) - x));
    }
  }
}

/// How the mean of n·(1 - r²) grows with n, but for a constant (de Wet and Venter, 1972).
double drift(Index n) {
  const double edge = quantile(complement(StandardNormal(), 1 / static_cast<double>(n)));
  return 2 * std::log(edge) + 1 / (edge * edge);
}

}  // namespace

std::vector<Index> plotted_ranks(Index n) {
  std::vector<Index> ranks;
  const double edge = -quantile(StandardNormal(), position(0, n));
  for (Index k = 0; k < std::min(n, most_plotted); ++k) {
    const double z = edge * (2 * static_cast<double>(k) / (most_plotted - 1) - 1);
    const Index rank = n <= most_plotted ? k : static_cast<Index>(static_cast<double>(n) * cdf(StandardNormal(), z));
    if (ranks.empty() || rank > ranks.back()) ranks.push_back(rank);
  }
  return ranks;
}

QqColumns::QqColumns(MatrixView<const double> rows, const Summary& summary)
    : correlations(rows.cols()), ordered(rows.cols()) {
  const Index n = rows.rows();
  const Eigen::VectorXd scores = unit_scores(n);
  const std::vector<Index> ranks = plotted_ranks(n);
  Device::cpu().backend().for_each_task(rows.cols(), n * work_per_value, [&](Index j) {
    Eigen::VectorXd values = Eigen::VectorXd::NullaryExpr(n, [&](Index i) { return rows(i, j) - summary.mean[j]; });
    boost::sort::pdqsort_branchless(values.data(), values.data() + n);
    correlations[j] = correlate(values, scores);
    for (const Index rank : ranks) ordered[j].push_back(values[rank]);
  });
}

void add_qq_tests(Normality& result, QqColumns columns, const NormalityOptions& options) {
  const Index n = result.n;
  const Index size = std::min(n, largest_simulated);
  const Index replicates = options.replicates > 0 ? *options.replicates : size <= 2000 ? 9999 : 1999;
  const Eigen::VectorXd scores = unit_scores(size);
  const std::vector<Index> ranks = plotted_ranks(size);

  // The work is sorting, so it stays on the CPU.
  const Backend& cpu = Device::cpu().backend();
  ProgramBuilder steps;
  steps.output(0, steps.normals(1, size, random::Purpose::null_samples, LinePart::means));
  const auto sampler = cpu.kernels<double>().compile(std::move(steps).finish());
  const Index step = round_up(ceil_div(8192, size), sampler->granule());
  std::vector<double> null(replicates);
  RowMajor ordered(std::min(replicates, envelope_replicates), std::ssize(ranks));
  cpu.for_each_task(ceil_div(replicates, step), step * size * work_per_value, [&](Index task) {
    const Index first = task * step;
    RowMajor samples(std::min(step, replicates - first), size);
    sampler->run({samples.rows(), {options.seed, static_cast<std::uint64_t>(first)}, {}, {view_of(samples)}}, {});
    for (Index i = 0; i < samples.rows(); ++i) {
      Eigen::VectorXd values = sorted_normals({&samples(i, 0), static_cast<std::size_t>(size)});
      null[first + i] = correlate(values, scores);
      if (first + i < ordered.rows()) ordered.row(first + i) = values(ranks);
    }
  });

  if (size < n) {
    const double shift = drift(n) - drift(size);
    for (double& r : null)
      r = std::sqrt(1 - (static_cast<double>(size) * (1 - r * r) + shift) / static_cast<double>(n));
    add_asymptotic_envelope(result.qq, StandardNormal(), n, [](double z) { return 1 + z * z / 2; });
  } else {
    add_simulated_envelope(result.qq, ordered);
  }
  std::ranges::sort(null);
  for (const double r : columns.correlations) {
    result.qq_correlation.push_back(simulated_test(r, null, Rejects::small));
    result.qq_correlation.back().simulated = size == n;
  }
  for (const Index rank : plotted_ranks(n)) result.qq.expected.push_back(quantile(StandardNormal(), position(rank, n)));
  result.qq.observed = std::move(columns.ordered);
}

QuantilePlot chi2_plot(Eigen::VectorXd squares, const RowMajor& simulated, Index p) {
  const Index n = squares.size();
  const double to_sample = 1 - 1 / static_cast<double>(n);
  const boost::math::chi_squared_distribution<double, Policy> law(static_cast<double>(p));
  boost::sort::pdqsort_branchless(squares.data(), squares.data() + n);
  QuantilePlot plot;
  plot.observed.resize(1);
  for (const Index rank : plotted_ranks(n)) {
    plot.expected.push_back(quantile(law, position(rank, n)));
    plot.observed[0].push_back(to_sample * squares[rank]);
  }
  if (simulated.rows() > 0) {
    add_simulated_envelope(plot, to_sample * simulated);
  } else {
    add_asymptotic_envelope(plot, law, n, [&](double x) { return 2 * x * x / static_cast<double>(p); });
  }
  return plot;
}

}  // namespace mvnsim
