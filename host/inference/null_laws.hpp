// A statistic's p-value, from simulated values of it or from its law for large normal samples.
#pragma once

#include <vector>

#include "mvnsim/diagnostics.hpp"

namespace mvnsim {

enum class Rejects { small, large, either };

/// `null` is ascending. The data count as one more sample, which makes the test's size exact.
NormalityTest simulated_test(double statistic, const std::vector<double>& null, Rejects rejects);

/// The value that a share of the ascending `values` lie below.
double quantile_of(const std::vector<double>& values, double share);

NormalityTest asymptotic_skewness(double b1, Index n, Index p);
NormalityTest asymptotic_kurtosis(double b2, Index n, Index p);
/// Takes the statistic less 1, and returns it and its points so too.
NormalityTest asymptotic_henze_zirkler(double excess, Index n, Index p);

}  // namespace mvnsim
