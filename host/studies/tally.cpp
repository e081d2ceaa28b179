#include "host/studies/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numeric>

#include "host/runtime/eigen.hpp"
#include "host/studies/hotelling.hpp"
#include "host/studies/kolmogorov.hpp"
#include "host/studies/outcomes.hpp"
#include "mvnsim/interrupt.hpp"

namespace mvnsim {
namespace {

/// The fine bins span about six standard deviations either way. Each holds under 0.0008 of its limit law.
constexpr int bins_per_unit = 1024;
constexpr int bins_per_coarse_bin = 128;
constexpr int fine_bins = 95 * bins_per_coarse_bin;
static_assert(fine_bins <= Bins::max_count);

/// The 95% point of √R times the Kolmogorov distance of R draws from their own law.
constexpr double kolmogorov_point = 1.36;

/// The standard error of no hits, or of all, is that of half a hit, and not zero.
Estimate share(Index hits, Index trials) {
  const auto count = static_cast<double>(trials);
  const double value = static_cast<double>(hits) / count;
  const double inner = std::clamp(value, 0.5 / count, 1 - 0.5 / count);
  return {value, std::sqrt(inner * (1 - inner) / count)};
}

/// ‖x̄ - μ‖² has the mean tr Σ/n, and the variance (2 tr Σ² + κ·Σ_j ‖column j of A‖⁴/n)/n². Unlike the replicates' own
/// spread, this does not depend on their having met the tails.
double exact_mean_error_se(const ParentModel& parent, double n, double replicates) {
  const double unit = error_unit(parent);
  const RowMajor covariance = as_eigen(parent.moments->covariance()) / unit / unit;
  const double columns = parent.mixing.is_identity()
                             ? static_cast<double>(parent.sources)
                             : (as_eigen(parent.mixing.matrix.view()) / unit).colwise().squaredNorm().squaredNorm();
  const double variance = std::max(2 * covariance.squaredNorm() + *parent.law.excess_kurtosis * columns / n, 0.0);
  return unit * std::sqrt(variance / (4 * covariance.trace() * n * replicates));
}

/// The histograms, in order. The first of the tests is the unshifted one.
enum Kind { distances, marginals, coverage, tests };

/// The sums of the two errors are followed by those of their squares.
constexpr int error_columns = 2;
static_assert(outcome::mean_error == 0 && outcome::cov_error == 1);

/// Each histogram has one more count, of its NaN.
Index count_bins(std::span<const Bins> histograms) {
  return std::accumulate(histograms.begin(), histograms.end(), Index{0},
                         [](Index sum, const Bins& bins) { return sum + bins.count + 1; });
}

class Conclusion {
 public:
  Conclusion(const CltDesign& design, const CltPart& whole)
      : design_(design), histograms_(histograms_of(design)), counts_(whole.counts) {
    const auto& nodes = whole.errors.nodes();
    const bool is_whole = !nodes.empty() && nodes.back().end() == design.replicates &&
                          whole.errors.missing({0, design.replicates}).empty();
    if (is_whole) errors_ = MergeTree(whole.errors).total().values;
    if (std::ssize(errors_) != Index{2} * error_columns || std::ssize(counts_) != count_bins(histograms_) ||
        std::reduce(counts_.begin(), counts_.begin() + fine_bins) != design.replicates) {
      throw InvalidArgument(
          fmt::format("the parts for n = {} are not those of its {} replicates", design.n, design.replicates));
    }
  }

  [[nodiscard]] CltSize result() const {
    const auto edge_of = [&](Kind kind, int edge) { return (edge - histograms_[kind].offset) / bins_per_unit; };
    const boost::math::chi_squared limit(static_cast<double>(design_.rank));
    const Estimate ks_chi2 = kolmogorov_distance(
        counts_of(distances), [&](int edge) { return cdf(limit, std::pow(edge_of(distances, edge), 2)); });
    const Estimate ks_marginal = kolmogorov_distance(
        counts_of(marginals), [&](int edge) { return cdf(boost::math::normal(), edge_of(marginals, edge)); });

    CltSize size;
    size.n = design_.n;
    size.mean_error = root_mean(outcome::mean_error, design_.unit, design_.trusts_mean_spread);
    size.mean_error.se = design_.mean_error_se.value_or(size.mean_error.se);
    if (size.n > 1)
      size.cov_error = root_mean(outcome::cov_error, design_.unit * design_.unit, design_.trusts_cov_spread);
    size.coverage = share(counts_of(coverage)[0], design_.replicates);
    add_tests(size);
    size.ks_chi2 = ks_chi2.value;
    size.ks_marginal = ks_marginal.value;
    size.ks_chi2_se = ks_chi2.se;
    size.ks_marginal_se = ks_marginal.se;
    size.ks_noise_floor = kolmogorov_point / std::sqrt(static_cast<double>(design_.replicates));
    size.distances = coarse(distances);
    size.marginals = coarse(marginals);
    return size;
  }

 private:
  [[nodiscard]] std::span<const Index> counts_of(int histogram) const {
    return counts_.subspan(count_bins(std::span(histograms_).first(histogram)), histograms_[histogram].count);
  }

  [[nodiscard]] Histogram coarse(Kind kind) const {
    Histogram merged{-histograms_[kind].offset / bins_per_unit + 0.0, double{bins_per_coarse_bin} / bins_per_unit,
                     std::vector<Index>(fine_bins / bins_per_coarse_bin)};
    const std::span<const Index> fine = counts_of(kind);
    for (int bin = 0; bin < fine_bins; ++bin) merged.counts[bin / bins_per_coarse_bin] += fine[bin];
    return merged;
  }

  // A squared error's spread is over 10^-4 of its mean even at the largest p, so the difference keeps eight digits.
  [[nodiscard]] Estimate root_mean(int column, double unit, bool trusts_spread) const {
    const auto count = static_cast<double>(design_.replicates);
    const double mean = errors_[column] / count;
    const double scatter = std::max(errors_[error_columns + column] - errors_[column] * mean, 0.0);
    const double se = std::sqrt(scatter / (count - 1) / count) / (2 * std::sqrt(mean));
    return {unit * std::sqrt(mean), trusts_spread ? unit * se : NAN};
  }

  void add_tests(CltSize& size) const {
    const Index usable = design_.n > design_.rank ? counts_of(tests)[0] + counts_of(tests)[1] : 0;
    size.failed = design_.replicates - usable;
    if (usable == 0) return;
    size.hotelling_size = share(counts_of(tests)[1], usable);
    const HotellingTest test(design_.n, design_.rank, design_.alpha);
    for (int i = 0; i < std::ssize(design_.shift_lengths); ++i) {
      const double length = design_.shift_lengths[i];
      size.power.push_back({length, share(counts_of(tests + 1 + i)[1], usable), test.power(length)});
    }
  }

  const CltDesign& design_;
  std::vector<Bins> histograms_;
  std::span<const Index> counts_;
  std::vector<double> errors_;
};

}  // namespace

CltDesign design_of(const ParentModel& parent, Index n, const CltOptions& options, const std::vector<Shift>& shifts) {
  const Tails& tails = parent.law.tails;
  CltDesign design{n,
                   options.replicates,
                   parent.moments->rank,
                   options.alpha,
                   error_unit(parent),
                   std::nullopt,
                   tails.support_standard_error(1, n, options.replicates),
                   tails.support_standard_error(2, n, options.replicates),
                   tails.has_moment(4),
                   {}};
  if (parent.law.excess_kurtosis) {
    design.mean_error_se = exact_mean_error_se(parent, static_cast<double>(n), static_cast<double>(options.replicates));
  }
  for (const Shift& shift : shifts) design.shift_lengths.push_back(shift.length);
  return design;
}

std::vector<Bins> histograms_of(const CltDesign& design) {
  const auto rank = static_cast<double>(design.rank);
  const double root_n = std::sqrt(static_cast<double>(design.n));
  const double lowest_distance = std::max(std::floor(std::sqrt(rank)) - 5, 0.0);
  const double radius = std::sqrt(quantile(complement(boost::math::chi_squared(rank), design.alpha)));
  // The half bin keeps zero, where a discrete parent has an atom, off the edges.
  std::vector<Bins> histograms{{outcome::distance, fine_bins, root_n * bins_per_unit, -lowest_distance * bins_per_unit},
                               {outcome::marginal, fine_bins, root_n * bins_per_unit, (fine_bins + 1) / 2.0},
                               {outcome::distance, 2, root_n / radius, 0}};
  if (design.n > design.rank) {
    const double scale =
        static_cast<double>(design.n) / HotellingTest(design.n, design.rank, design.alpha).critical_value();
    for (int i = 0; i <= std::ssize(design.shift_lengths); ++i) {
      histograms.push_back({outcome::hotelling + i, 2, scale, 0});
    }
  }
  return histograms;
}

void tally(CltPart& part, MatrixView<const double> outcomes, Index first_replicate,
           const std::vector<Bins>& histograms) {
  // An interrupt must find the counts and the sums of the same replicates.
  const InterruptCheck none([] {});
  part.errors.merge(column_sums(outcomes.cols(0, error_columns), first_replicate, true));
  part.counts.resize(count_bins(histograms));
  outcomes.device().backend().count(outcomes, histograms, part.counts, {});
}

bool has_lost_means(const CltPart& part) { return part.counts[fine_bins] > 0; }

void CltPart::merge(CltPart other) {
  if (!counts.empty() && !other.counts.empty() && counts.size() != other.counts.size()) {
    throw InvalidArgument("parts of different designs cannot be merged");
  }
  errors.merge(std::move(other.errors));
  if (counts.empty()) counts.swap(other.counts);
  for (std::size_t i = 0; i < other.counts.size(); ++i) counts[i] += other.counts[i];
  checked += other.checked;
}

Index clt_bins(const CltDesign& design) { return count_bins(histograms_of(design)); }

CltSize clt_conclude(const CltDesign& design, const CltPart& whole) { return Conclusion(design, whole).result(); }

}  // namespace mvnsim
