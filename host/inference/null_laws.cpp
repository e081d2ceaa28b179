#include "host/inference/null_laws.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <numbers>

#include "host/inference/joint_statistics.hpp"

namespace mvnsim {
namespace {

constexpr double normal_95 = 1.6448536269514722;

double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

}  // namespace

double quantile_of(const std::vector<double>& values, double share) {
  const double place =
      std::clamp(share * static_cast<double>(values.size() + 1) - 1, 0.0, static_cast<double>(values.size() - 1));
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - static_cast<double>(below));
}

NormalityTest simulated_test(double statistic, const std::vector<double>& null, Rejects rejects) {
  const auto count = static_cast<double>(null.size());
  const double low = static_cast<double>(1 + (std::ranges::upper_bound(null, statistic) - null.begin())) / (count + 1);
  const double high = static_cast<double>(1 + (null.end() - std::ranges::lower_bound(null, statistic))) / (count + 1);
  const double tail = rejects == Rejects::small ? low : rejects == Rejects::large ? high : std::min(low, high);
  const double sides = rejects == Rejects::either ? 2 : 1;
  return {statistic, std::min(sides * tail, 1.0), sides * std::sqrt(tail * (1 - tail) / count),
          true,      quantile_of(null, 0.05),     quantile_of(null, 0.95)};
}

// χ², scaled to the statistic's exact mean (Mardia, 1974).
NormalityTest asymptotic_skewness(double b1, Index n, Index p) {
  const auto rows = static_cast<double>(n);
  const auto k = static_cast<double>(p);
  const double factor = (k + 1) * (rows + 1) * (rows + 3) / (6 * ((rows + 1) * (k + 1) - 6));
  const boost::math::chi_squared law(k * (k + 1) * (k + 2) / 6);
  return {b1, cdf(complement(law, factor * b1)), 0, false, quantile(law, 0.05) / factor, quantile(law, 0.95) / factor};
}

// The exact mean and variance and the leading term of the skewness, through Anscombe and Glynn's cube root.
NormalityTest asymptotic_kurtosis(double b2, Index n, Index p) {
  const auto rows = static_cast<double>(n);
  const auto k = static_cast<double>(p);
  const double limit = k * (k + 2);
  const double mean = limit * (rows - 1) / (rows + 1);
  const double sd =
      std::sqrt(8 * limit * (rows - 3) * (rows - k - 1) * (rows - k + 1) / ((rows + 3) * (rows + 5))) / (rows + 1);
  const double skew = (k + 8) * std::sqrt(8 / (limit * rows));
  const double a = 6 + 8 / skew * (2 / skew + std::sqrt(1 + 4 / (skew * skew)));
  const double spread = std::sqrt(2 / (9 * a));
  const double slope = std::sqrt(2 / (a - 4)) / sd;

  const double shifted = 1 + (b2 - mean) * slope;
  const double z = (1 - spread * spread - std::cbrt((1 - 2 / a) / shifted)) / spread;
  const auto point = [&](double normal) {
    return mean + ((1 - 2 / a) / std::pow(1 - spread * spread - normal * spread, 3) - 1) / slope;
  };
  const double p_value = sd == 0 ? 1 : shifted > 0 ? 2 * normal_tail(std::abs(z)) : 0;
  return {b2, p_value, 0, false, point(-normal_95), point(normal_95)};
}

// The lognormal law with the limit's mean and variance (Henze and Zirkler, 1990).
NormalityTest asymptotic_henze_zirkler(double excess, Index n, Index p) {
  const auto k = static_cast<double>(p);
  const double b = squared_bandwidth(n, p);
  const double a = 1 + 2 * b;
  const double w = (1 + b) * (1 + 3 * b);
  const double ratio = b / a;
  const double mean_excess = -std::pow(a, -k / 2) * (1 + k * ratio + k * (k + 2) * ratio * ratio / 2);
  const double variance =
      2 * std::pow(1 + 4 * b, -k / 2) +
      2 * std::pow(a, -k) * (1 + 2 * k * ratio * ratio + 3 * k * (k + 2) * std::pow(ratio, 4) / 4) -
      4 * std::pow(w, -k / 2) * (1 + 3 * k * b * b / (2 * w) + k * (k + 2) * std::pow(b * b / w, 2) / 2);
  const double sigma = std::sqrt(std::log1p(variance / std::pow(1 + mean_excess, 2)));
  const double mu = std::log1p(mean_excess) - sigma * sigma / 2;
  return {excess,
          excess > -1 ? normal_tail((std::log1p(excess) - mu) / sigma) : 1,
          0,
          false,
          std::expm1(mu - normal_95 * sigma),
          std::expm1(mu + normal_95 * sigma)};
}

}  // namespace mvnsim
