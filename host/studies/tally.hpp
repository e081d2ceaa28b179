// From the outcomes of one sample size's replicates to its results, in constant memory.
#pragma once

#include <optional>
#include <vector>

#include "host/studies/parent_model.hpp"
#include "mvnsim/clt.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {

struct TallyResult {
  CltSize size;
  /// The two Kolmogorov distances with their standard errors, for the fit of rates.
  Estimate ks_chi2;
  Estimate ks_marginal;
};

class Tally {
 public:
  /// `parent` must outlive this.
  Tally(const ParentOnDevice& parent, Index n, double alpha, const std::vector<Shift>& shifts);

  /// Takes the next rows of Outcomes, on the parent's device.
  void add(MatrixView<const double> outcomes);
  /// After one or more.
  [[nodiscard]] TallyResult result() const;

 private:
  /// The histograms, in order. The first of the tests is the unshifted one.
  enum Kind { distances, marginals, coverage, tests };

  [[nodiscard]] std::span<const Index> counts_of(int histogram) const;
  [[nodiscard]] Histogram coarse(Kind kind) const;
  [[nodiscard]] Estimate root_mean(const Moments& errors, int column, int order) const;
  void add_tests(CltSize& size, Index replicates) const;

  const ParentOnDevice& parent_;
  Index n_;
  double alpha_;
  std::vector<double> shift_lengths_;
  std::vector<Bins> histograms_;
  std::vector<Index> counts_;
  MomentAccumulator<double> errors_;
};

}  // namespace mvnsim
