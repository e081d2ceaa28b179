#include "mvnsim/clt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/check/outcome_check.hpp"
#include "host/studies/rates.hpp"
#include "host/studies/tally.hpp"

namespace mvnsim {
namespace {

using Shifts = std::vector<Shift>;

Shifts validate(const ParentModel& parent, const CltOptions& options) {
  if (options.sizes.empty()) throw InvalidArgument("a study needs one or more sample sizes");
  std::set<Index> seen;
  for (const Index n : options.sizes) {
    require_samples(n, 0, {});
    if (!seen.insert(n).second) throw InvalidArgument(fmt::format("the sample size {} is listed twice", n));
  }
  if (options.replicates < 1 || options.replicates > max_replicates) {
    throw InvalidArgument(fmt::format("a study needs from 1 to 10^15 replicates, not {}", options.replicates));
  }
  if (!(options.alpha >= 1e-12 && options.alpha < 1)) {
    throw InvalidArgument(fmt::format("alpha must be at least 1e-12 and below 1, such as 0.05, not {}", options.alpha));
  }
  if (std::ssize(options.shifts) > max_shifts) {
    throw InvalidArgument(fmt::format("{} shifts are above the limit of {}", options.shifts.size(), max_shifts));
  }
  Shifts placed;
  for (const auto& shift : options.shifts) placed.push_back(parent.place_shift(shift));
  return placed;
}

class Study {
 public:
  Study(const ParentOnDevice& parent, const CltOptions& options)
      : parent_(parent), options_(options), shifts_(validate(*parent.model, options)) {
    for (const Index n : options.sizes) total_work_ += work(n, options.replicates);
  }

  CltStudy run() && {
    std::vector<RatePoint> mean_errors;
    std::vector<RatePoint> cov_errors;
    std::vector<RatePoint> ks_chi2;
    std::vector<RatePoint> ks_marginal;
    result_.has_fourth_moments = parent_.model->law.tails.has_moment(4);
    for (const Index n : options_.sizes) {
      const TallyResult found = run_size(n);
      result_.sizes.push_back(found.size);
      mean_errors.push_back({n, found.size.mean_error});
      if (found.size.cov_error && result_.has_fourth_moments) cov_errors.push_back({n, *found.size.cov_error});
      ks_chi2.push_back({n, found.ks_chi2});
      ks_marginal.push_back({n, found.ks_marginal});
    }
    const double floor = 3 * result_.sizes.front().ks_noise_floor;
    result_.rates = {fit_rate(mean_errors, 0), fit_rate(cov_errors, 0), fit_rate(ks_chi2, floor),
                     fit_rate(ks_marginal, floor)};
    return std::move(result_);
  }

 private:
  [[nodiscard]] double work(Index n, Index replicates) const {
    return replicate_work(*parent_.model, n) * static_cast<double>(replicates);
  }

  TallyResult run_size(Index n) {
    const Outcomes outcomes(parent_, n, shifts_);
    std::optional<OutcomeCheck> check;
    if (options_.cpu_check && !parent_.device.is_cpu()) check.emplace(parent_, n, shifts_);
    Tally tally(parent_, n, options_.alpha, shifts_);

    // By columns, which is how they are read.
    const Index batch = std::min(outcomes.batch(), options_.replicates);
    Matrix<double> columns(outcomes.columns(), batch + cache_line_values, parent_.device);
    for (Index done = 0; done < options_.replicates; done += batch) {
      const Position where{options_.seed, static_cast<std::uint64_t>(done)};
      const MatrixView<double> rows = columns.view().transposed().rows(0, std::min(batch, options_.replicates - done));
      outcomes.compute(where, rows);
      if (check && done == 0) result_.replicates_checked += check->check(rows, where, false);
      if (check && done + batch >= options_.replicates) result_.replicates_checked += check->check(rows, where, true);
      tally.add(rows);
      work_done_ += work(n, rows.rows());
      if (options_.progress) options_.progress(std::min(work_done_ / total_work_, 1.0));
    }
    return tally.result();
  }

  /// Columns that were a power of two apart would share the caches' sets.
  static constexpr Index cache_line_values = 8;

  const ParentOnDevice& parent_;
  const CltOptions& options_;
  Shifts shifts_;
  double total_work_ = 0;
  double work_done_ = 0;
  CltStudy result_;
};

}  // namespace

template <class Real>
CltStudy clt_study(const Parent<Real>& parent, const CltOptions& options) {
  return Study(parent.resident(), options).run();
}

template <class Real>
void check_clt_options(const Parent<Real>& parent, const CltOptions& options) {
  validate(*parent.resident().model, options);
}

template CltStudy clt_study(const Parent<float>&, const CltOptions&);
template CltStudy clt_study(const Parent<double>&, const CltOptions&);
template void check_clt_options(const Parent<float>&, const CltOptions&);
template void check_clt_options(const Parent<double>&, const CltOptions&);

}  // namespace mvnsim
