#include "mvnsim/clt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/check/outcome_check.hpp"
#include "host/runtime/workspace.hpp"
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

CltOptions with_size(CltOptions options, Index n) {
  options.sizes = {n};
  return options;
}

}  // namespace

class CltWorkerState {
 public:
  CltWorkerState(std::shared_ptr<const ParentOnDevice> parent, CltOptions options)
      : parent_(std::move(parent)),
        options_(std::move(options)),
        shifts_(validate(*parent_->model, options_)),
        histograms_(histograms_of(design_of(*parent_->model, n(), options_, shifts_))),
        outcomes_(*parent_, n(), shifts_) {
    if (options_.cpu_check && !parent_->device.is_cpu()) check_.emplace(*parent_, n(), shifts_);
  }

  void compute(Range range) {
    if (range.begin < 0 || range.size() < 0 || range.end > options_.replicates) {
      throw InvalidArgument(fmt::format("the replicates from {} to {} are not among the study's {}", range.begin,
                                        range.end, options_.replicates));
    }
    // By columns, which is how they are read.
    const Index batch = outcomes_.batch();
    const Workspace columns(outcomes_.columns(), std::min(batch, range.size()) + cache_line_values, parent_->device,
                            {});
    for (Index first = range.begin; first < range.end;) {
      // A batch that ends at a multiple of its size leaves the next ones whole subtrees.
      const Index end = std::min(first - first % batch + batch, range.end);
      const Position where{options_.seed, static_cast<std::uint64_t>(first)};
      const MatrixView<double> rows = columns.view().transposed().rows(0, end - first);
      outcomes_.compute(where, rows);
      Index checked = 0;
      if (check_ && first == range.begin) checked += check_->check(rows, where, false);
      if (check_ && end == range.end) {
        checked += check_->check(rows, where, true);
        check_.reset();
      }
      part.checked += checked;
      tally(part, rows, first, histograms_);
      if (has_lost_means(part)) {
        part = {};
        throw InvalidArgument(
            fmt::format("the mean of a sample of the {} parent is not a number", parent_->model->law.name));
      }
      first = end;
      if (options_.progress)
        options_.progress(static_cast<double>(end - range.begin) / static_cast<double>(range.size()));
    }
  }

  CltPart part;

 private:
  /// Columns that were a power of two apart would share the caches' sets.
  static constexpr Index cache_line_values = 8;

  [[nodiscard]] Index n() const { return options_.sizes.front(); }

  std::shared_ptr<const ParentOnDevice> parent_;
  CltOptions options_;
  Shifts shifts_;
  std::vector<Bins> histograms_;
  Outcomes outcomes_;
  std::optional<OutcomeCheck> check_;
};

template <class Real>
CltWorker::CltWorker(const Parent<Real>& parent, const CltOptions& options, Index n)
    : state_(std::make_unique<CltWorkerState>(
          std::shared_ptr<const ParentOnDevice>(std::make_shared<Parent<Real>>(parent), &parent.resident()),
          with_size(options, n))) {}

CltWorker::CltWorker(CltWorker&&) noexcept = default;
CltWorker& CltWorker::operator=(CltWorker&&) noexcept = default;
CltWorker::~CltWorker() = default;

void CltWorker::compute(Range replicates) { state_->compute(replicates); }
CltPart CltWorker::take() { return std::exchange(state_->part, {}); }

template <class Real>
std::vector<CltDesign> clt_designs(const Parent<Real>& parent, const CltOptions& options) {
  const ParentModel& model = *parent.resident().model;
  const Shifts shifts = validate(model, options);
  std::vector<CltDesign> designs;
  designs.reserve(options.sizes.size());
  for (const Index n : options.sizes) designs.push_back(design_of(model, n, options, shifts));
  return designs;
}

template <class Real>
double clt_work(const Parent<Real>& parent, Index n) {
  return replicate_work(*parent.resident().model, n);
}

CltStudy clt_assemble(std::vector<CltSize> sizes, bool has_fourth_moments) {
  if (sizes.empty()) throw InvalidArgument("a study needs one or more sample sizes");
  std::vector<RatePoint> mean_errors;
  std::vector<RatePoint> cov_errors;
  std::vector<RatePoint> ks_chi2;
  std::vector<RatePoint> ks_marginal;
  for (const CltSize& size : sizes) {
    mean_errors.push_back({size.n, size.mean_error});
    if (size.cov_error && has_fourth_moments) cov_errors.push_back({size.n, *size.cov_error});
    ks_chi2.push_back({size.n, {size.ks_chi2, size.ks_chi2_se}});
    ks_marginal.push_back({size.n, {size.ks_marginal, size.ks_marginal_se}});
  }
  const double floor = 3 * sizes.front().ks_noise_floor;
  return {std::move(sizes),
          {fit_rate(mean_errors, 0), fit_rate(cov_errors, 0), fit_rate(ks_chi2, floor), fit_rate(ks_marginal, floor)},
          has_fourth_moments};
}

template <class Real>
CltStudy clt_study(const Parent<Real>& parent, const CltOptions& options) {
  const std::vector<CltDesign> designs = clt_designs(parent, options);
  double total = 0;
  for (const Index n : options.sizes) total += clt_work(parent, n);
  double done = 0;
  Index checked = 0;
  std::vector<CltSize> sizes;
  for (const CltDesign& design : designs) {
    const double work = clt_work(parent, design.n);
    CltOptions one = options;
    if (options.progress) one.progress = [&](double part) { options.progress((done + part * work) / total); };
    CltWorker worker(parent, one, design.n);
    worker.compute({0, options.replicates});
    const CltPart whole = worker.take();
    sizes.push_back(clt_conclude(design, whole));
    checked += whole.checked;
    done += work;
  }
  CltStudy study = clt_assemble(std::move(sizes), designs.front().has_fourth_moments);
  study.replicates_checked = checked;
  return study;
}

template CltWorker::CltWorker(const Parent<float>&, const CltOptions&, Index);
template CltWorker::CltWorker(const Parent<double>&, const CltOptions&, Index);
template std::vector<CltDesign> clt_designs(const Parent<float>&, const CltOptions&);
template std::vector<CltDesign> clt_designs(const Parent<double>&, const CltOptions&);
template double clt_work(const Parent<float>&, Index);
template double clt_work(const Parent<double>&, Index);
template CltStudy clt_study(const Parent<float>&, const CltOptions&);
template CltStudy clt_study(const Parent<double>&, const CltOptions&);

}  // namespace mvnsim
