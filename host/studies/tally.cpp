#include "host/studies/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>

#include "host/runtime/eigen.hpp"
#include "host/studies/hotelling.hpp"
#include "host/studies/kolmogorov.hpp"
#include "host/studies/outcomes.hpp"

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

}  // namespace

Tally::Tally(const ParentOnDevice& parent, Index n, double alpha, const std::vector<Shift>& shifts)
    : parent_(parent), n_(n), alpha_(alpha), errors_(2, parent.device) {
  const Index rank = parent.model->moments->rank;
  const double root_n = std::sqrt(static_cast<double>(n));
  const double lowest_distance = std::max(std::floor(std::sqrt(static_cast<double>(rank))) - 5, 0.0);
  const double radius = std::sqrt(quantile(complement(boost::math::chi_squared(static_cast<double>(rank)), alpha)));
  // The half bin keeps zero, where a discrete parent has an atom, off the edges.
  histograms_ = {{outcome::distance, fine_bins, root_n * bins_per_unit, -lowest_distance * bins_per_unit},
                 {outcome::marginal, fine_bins, root_n * bins_per_unit, (fine_bins + 1) / 2.0},
                 {outcome::distance, 2, root_n / radius, 0}};
  if (n > rank) {
    const double scale = static_cast<double>(n) / HotellingTest(n, rank, alpha).critical_value();
    for (int i = 0; i <= std::ssize(shifts); ++i) histograms_.push_back({outcome::hotelling + i, 2, scale, 0});
  }
  for (const Shift& shift : shifts) shift_lengths_.push_back(shift.length);
  for (const Bins& bins : histograms_) counts_.resize(counts_.size() + bins.count + 1);
}

void Tally::add(MatrixView<const double> outcomes) {
  errors_.add(outcomes.cols(outcome::mean_error, outcome::cov_error + 1));
  parent_.device.backend().count(outcomes, histograms_, counts_, {});
  if (counts_[fine_bins] > 0) {
    throw InvalidArgument(
        fmt::format("the mean of a sample of the {} parent is not a number", parent_.model->law.name));
  }
}

std::span<const Index> Tally::counts_of(int histogram) const {
  std::size_t start = 0;
  for (int i = 0; i < histogram; ++i) start += histograms_[i].count + 1;
  return std::span(counts_).subspan(start, histograms_[histogram].count);
}

Histogram Tally::coarse(Kind kind) const {
  Histogram merged{-histograms_[kind].offset / bins_per_unit + 0.0, double{bins_per_coarse_bin} / bins_per_unit,
                   std::vector<Index>(fine_bins / bins_per_coarse_bin)};
  const std::span<const Index> fine = counts_of(kind);
  for (int bin = 0; bin < fine_bins; ++bin) merged.counts[bin / bins_per_coarse_bin] += fine[bin];
  return merged;
}

Estimate Tally::root_mean(const Moments& errors, int column, int order) const {
  const double unit = std::pow(error_unit(*parent_.model), order);
  const double root = std::sqrt(errors.mean[column]);
  const double se = std::sqrt(errors.cov(column, column) / static_cast<double>(errors.n)) / (2 * root);
  return {unit * root, parent_.model->law.tails.support_standard_error(order, n_, errors.n) ? unit * se : NAN};
}

void Tally::add_tests(CltSize& size, Index replicates) const {
  const Index rank = parent_.model->moments->rank;
  const Index usable = n_ > rank ? counts_of(tests)[0] + counts_of(tests)[1] : 0;
  size.failed = replicates - usable;
  if (usable == 0) return;
  size.hotelling_size = share(counts_of(tests)[1], usable);
  const HotellingTest test(n_, rank, alpha_);
  for (int i = 0; i < std::ssize(shift_lengths_); ++i) {
    size.power.push_back(
        {shift_lengths_[i], share(counts_of(tests + 1 + i)[1], usable), test.power(shift_lengths_[i])});
  }
}

TallyResult Tally::result() const {
  const Moments errors = errors_.result();
  const auto edge_of = [&](Kind kind, int edge) { return (edge - histograms_[kind].offset) / bins_per_unit; };
  const boost::math::chi_squared limit(static_cast<double>(parent_.model->moments->rank));

  TallyResult result;
  result.ks_chi2 = kolmogorov_distance(counts_of(distances),
                                       [&](int edge) { return cdf(limit, std::pow(edge_of(distances, edge), 2)); });
  result.ks_marginal = kolmogorov_distance(
      counts_of(marginals), [&](int edge) { return cdf(boost::math::normal(), edge_of(marginals, edge)); });
  CltSize& size = result.size;
  size.n = n_;
  size.mean_error = root_mean(errors, outcome::mean_error, 1);
  if (parent_.model->law.excess_kurtosis) {
    size.mean_error.se = exact_mean_error_se(*parent_.model, static_cast<double>(n_), static_cast<double>(errors.n));
  }
  if (n_ > 1) size.cov_error = root_mean(errors, outcome::cov_error, 2);
  size.coverage = share(counts_of(coverage)[0], errors.n);
  add_tests(size, errors.n);
  size.ks_chi2 = result.ks_chi2.value;
  size.ks_marginal = result.ks_marginal.value;
  size.ks_noise_floor = kolmogorov_point / std::sqrt(static_cast<double>(errors.n));
  size.distances = coarse(distances);
  size.marginals = coarse(marginals);
  return result;
}

}  // namespace mvnsim
