// Mardia's and Henze and Zirkler's statistics, of data and of simulated normal samples.
#pragma once

#include <cstdint>
#include <vector>

#include "host/runtime/eigen.hpp"
#include "mvnsim/device.hpp"

namespace mvnsim {

struct JointStatistics {
  double skewness;
  double kurtosis;
  /// Henze and Zirkler's statistic less 1. In many dimensions the 1 would swamp it.
  double excess;
};

/// Henze and Zirkler's β².
double squared_bandwidth(Index n, Index p);

/// `whitened` has a row for each variable, with mean 0 and, with divisor n, the identity as covariance. It takes
/// O(n²p).
JointStatistics joint_statistics(const RowMajor& whitened, Device device);

/// Mardia's b1 in O(np³).
double skewness_by_third_moments(const RowMajor& whitened);

struct NullSamples {
  std::vector<JointStatistics> statistics;
  RowMajor ordered;  ///< For the first samples, a row of their squared distances (divisor n) at the ranks asked for.
};

NullSamples simulate_joint_statistics(Index n, Index p, Index replicates, const std::vector<Index>& ranks,
                                      std::uint64_t seed, Device device);

/// A replicate's rough cost on a CPU, in cycles.
double null_sample_cycles(Index n, Index p);

/// An envelope comes from at most this many samples.
inline constexpr Index envelope_replicates = 999;

}  // namespace mvnsim
