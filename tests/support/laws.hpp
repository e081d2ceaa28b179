// Tests of a sample against a law.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::test {

using Values = std::vector<double>;

template <class Value>
Values sample_of(Index count, Value value) {
  Values values(count);
  for (Index i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

/// A right law's scaled Kolmogorov distance passes this once in 10,000 samples; and a normal mean this many errors.
inline constexpr double kolmogorov_limit = 2.23;
inline constexpr double z_limit = 4.5;

/// √n times the Kolmogorov distance.
template <class Cdf>
double kolmogorov(Values values, const Cdf& cdf) {
  std::sort(values.begin(), values.end());
  const auto n = static_cast<double>(values.size());
  double distance = 0;
  double below = 0;
  for (const double x : values) {
    const double expected = cdf(x);
    distance = std::max({distance, expected - below / n, (below + 1) / n - expected});
    below += 1;
  }
  return distance * std::sqrt(n);
}

/// The same between two samples of one size.
inline double kolmogorov_between(const Values& a, Values b) {
  std::sort(b.begin(), b.end());
  const auto share_below = [&](double x) {
    return static_cast<double>(std::lower_bound(b.begin(), b.end(), x) - b.begin()) / static_cast<double>(b.size());
  };
  return kolmogorov(a, share_below) / std::sqrt(2.0);
}

inline double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double sd_of(const Values& values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double x : values) squares += (x - mean) * (x - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

/// How many of its standard errors the sample's mean is from `expected`.
inline double z_score(const Values& values, double expected) {
  return std::abs(mean_of(values) - expected) / sd_of(values) * std::sqrt(static_cast<double>(values.size()));
}

}  // namespace mvnsim::test
