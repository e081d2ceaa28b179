// How fast the mean and covariance of a parent's samples reach their limits. docs/studies.md defines each number.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "mvnsim/estimate.hpp"
#include "mvnsim/parent.hpp"

namespace mvnsim {

inline constexpr Index max_replicates = 1'000'000'000'000'000;
inline constexpr Index max_shifts = 256;

struct CltOptions {
  std::vector<Index> sizes = {};  ///< Distinct. All use the same replicates, so a sample starts every larger one.
  Index replicates = 0;
  std::uint64_t seed = 0;
  double alpha = 0.05;  ///< The test's nominal level, and one less the ellipsoid's nominal coverage.
  /// Shifts of the true mean away from the tested one, in the data's units. See Parent::shift_by().
  std::vector<std::vector<double>> shifts = {};
  /// On a GPU, recomputes some replicates of each size on the CPU, and throws CheckFailed if they differ. A custom
  /// parent's callback must then work on both.
  bool cpu_check = false;
  /// Receives the fraction done, on the calling thread. It may throw to end the study.
  std::function<void(double)> progress = {};
};

/// Bin i starts at low + i·width. The first and last also hold all that lies beyond them.
struct Histogram {
  double low = 0;
  double width = 0;
  std::vector<Index> counts;
};

struct Power {
  double distance = 0;  ///< The shift's Mahalanobis length.
  Estimate rejected;    ///< Like CltSize::hotelling_size.
  double exact = 0;     ///< For a normal parent, from the noncentral F law.
};

struct CltSize {
  Index n = 0;
  Index failed = 0;  ///< Replicates whose S is singular. Only the two results of T² leave them out.
  Estimate mean_error;
  std::optional<Estimate> cov_error;  ///< Unset if n is 1.
  Estimate coverage;
  std::optional<Estimate> hotelling_size;  ///< Unset if every replicate failed, as when n is at most the rank.
  std::vector<Power> power;                ///< One for each shift, unless hotelling_size is unset.
  double ks_chi2 = 0;
  double ks_marginal = 0;
  double ks_noise_floor = 0;
  double ks_chi2_se = 0;
  double ks_marginal_se = 0;
  Histogram distances;  ///< Of the Mahalanobis distance of √n·(x̄ - μ), whose square tends to χ².
  Histogram marginals;  ///< Of its first standardised coordinate, which tends to N(0, 1).
};

/// The exponent b of n^b. Each is unset without three usable sizes.
struct CltRates {
  std::optional<Estimate> mean_error;
  std::optional<Estimate> cov_error;
  std::optional<Estimate> ks_chi2;
  std::optional<Estimate> ks_marginal;
};

struct CltStudy {
  std::vector<CltSize> sizes;
  CltRates rates;
  bool has_fourth_moments = true;  ///< If not, the true cov_error is infinite, and the one found does not settle.
  Index replicates_checked = 0;
};

/// Its memory does not grow with the sizes or the replicates. Throws InvalidArgument before it starts.
template <class Real>
MVNSIM_API CltStudy clt_study(const Parent<Real>& parent, const CltOptions& options);

}  // namespace mvnsim
