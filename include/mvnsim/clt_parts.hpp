// A CLT study in parts, which any processes can compute in any order. On one back end, the merged parts give the very
// bits of clt_study().
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mvnsim/clt.hpp"
#include "mvnsim/merge_tree.hpp"
#include "mvnsim/sums.hpp"

namespace mvnsim {

/// All that the results of one sample size need beside its replicates.
struct CltDesign {
  Index n = 0;
  Index replicates = 0;
  Index rank = 0;
  double alpha = 0;
  double unit = 1;                      ///< Of the errors.
  std::optional<double> mean_error_se;  ///< Where the parent's law gives it.
  /// Whether the replicates meet enough of the tails for their spread to give a standard error.
  bool trusts_mean_spread = true;
  bool trusts_cov_spread = true;
  bool has_fourth_moments = true;
  std::vector<double> shift_lengths;
};

/// What some replicates of one sample size contribute.
struct MVNSIM_API CltPart {
  /// Throws InvalidArgument if both have some replicate, or if their designs cannot be the same.
  void merge(CltPart other);

  MergeTree<Sums> errors;     ///< With a block for each replicate.
  std::vector<Index> counts;  ///< The histograms' bins; none without replicates.
  Index checked = 0;          ///< Replicates that the CPU has recomputed.
};

/// Throws InvalidArgument as clt_study() does. It has a design for each of the options' sizes.
template <class Real>
MVNSIM_API std::vector<CltDesign> clt_designs(const Parent<Real>& parent, const CltOptions& options);

/// A replicate's rough number of multiply-adds, by which to weigh the sizes.
template <class Real>
MVNSIM_API double clt_work(const Parent<Real>& parent, Index n);

/// The number of bins in a part.
MVNSIM_API Index clt_bins(const CltDesign& design);

class CltWorkerState;

/// Computes replicates of one size.
class MVNSIM_API CltWorker {
 public:
  /// `options.sizes` is ignored, and `options.progress` gets the fraction done of each call of compute().
  /// The CPU check covers both ends of the first call.
  template <class Real>
  MVNSIM_API CltWorker(const Parent<Real>& parent, const CltOptions& options, Index n);
  CltWorker(CltWorker&&) noexcept;
  CltWorker& operator=(CltWorker&&) noexcept;
  ~CltWorker();

  /// If an InterruptCheck or the progress callback ends it, the replicates that were finished are kept.
  void compute(Range replicates);
  /// Hands over all that was finished since the last call. Both callbacks may call it.
  [[nodiscard]] CltPart take();

 private:
  std::unique_ptr<CltWorkerState> state_;
};

/// Throws InvalidArgument unless the part has exactly the design's replicates.
MVNSIM_API CltSize clt_conclude(const CltDesign& design, const CltPart& whole);

/// Fits the rates of one or more sizes.
MVNSIM_API CltStudy clt_assemble(std::vector<CltSize> sizes, bool has_fourth_moments);

}  // namespace mvnsim
