#include "host/integration/quadrature.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <numbers>

#include "host/integration/interval.hpp"

namespace mvnsim {
namespace {

/// The density of the first variable, times the probability of the second's interval. It is log-concave, so panels can
/// walk out from its mode until nothing is left.
class Bivariate {
 public:
  Bivariate(const Constraint& first, const Constraint& second)
      : first_(first), second_(second), slope_(second.coefficients[0]) {}

  [[nodiscard]] double log_integral(double start) const {
    const double mode = find_mode(start);
    const double peak = log_height(mode);
    if (std::isinf(peak)) return peak;
    const double area = walk(mode, -1, peak) + walk(mode, 1, peak);
    // So far out that a panel is lost in the rounding of its place, the area is lost in that of the peak.
    return area > 0 && std::isfinite(area) ? peak + std::log(area / std::sqrt(2 * std::numbers::pi)) : peak;
  }

 private:
  /// Beyond this many standard deviations inside the second interval, its end has no effect.
  static constexpr double reach = 8.5;

  [[nodiscard]] double log_height(double y) const {
    return log_mass_between(second_.lower - slope_ * y, second_.upper - slope_ * y) - y * y / 2;
  }

  [[nodiscard]] Interval second_at(double y) const { return {second_.lower - slope_ * y, second_.upper - slope_ * y}; }

  [[nodiscard]] double find_mode(double y) const {
    double low = first_.lower;
    double high = first_.upper;
    for (int steps = 0; steps < 200; ++steps) {
      const Interval second = second_at(y);
      const double rise = slope_ * second.mean - y;
      const double bend = 1 + slope_ * slope_ * (1 - second.variance);
      (rise > 0 ? low : high) = y;
      if (!(std::abs(rise) > 0.01 && (high - low) * std::abs(rise) > 0.01)) break;
      y += rise / bend;
      if (!(y > low && y < high)) y = (low + high) / 2;
    }
    return y;
  }

  /// On such a panel the logarithm changes by about 20 at most, where 20 nodes are exact to rounding.
  [[nodiscard]] double panel_width(double y, double side) const {
    double width = std::min(4.0, 12 / std::abs(slope_ * second_at(y).mean - y));
    for (const auto& [inside, drift] :
         {std::pair{slope_ * y - second_.lower, side * slope_}, {second_.upper - slope_ * y, -side * slope_}}) {
      if (inside > reach && drift >= 0) continue;
      width = std::min(width, std::max(inside - reach, 4.0) / std::abs(slope_));
    }
    return width;
  }

  [[nodiscard]] double walk(double y, double side, double peak) const {
    double sum = 0;
    // The cap is reached only where the bounds are so far out that rounding hides the fall.
    for (int panels = 0; panels < 200 && log_height(y) > peak - 38; ++panels) {
      const double next = std::clamp(y + side * panel_width(y, side), first_.lower, first_.upper);
      if (next == y) break;
      sum += boost::math::quadrature::gauss<double, 20>::integrate(
          [&](double at) { return std::exp(log_height(at) - peak); }, std::min(y, next), std::max(y, next));
      y = next;
    }
    return sum;
  }

  const Constraint& first_;
  const Constraint& second_;
  double slope_;
};

}  // namespace

std::optional<double> log_probability_by_quadrature(const Box& box) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (box.impossible >= 0) return -infinity;
  if (box.rank() == 0) return 0;
  Constraint first{-infinity, infinity, {}};
  for (const Constraint& each : box.constraints[0]) {
    first.lower = std::max(first.lower, each.lower);
    first.upper = std::min(first.upper, each.upper);
  }
  if (box.rank() == 1 || !(first.lower < first.upper)) return log_mass_between(first.lower, first.upper);
  if (box.rank() > 2 || box.constraints[1].size() > 1) return std::nullopt;
  return std::min(Bivariate(first, box.constraints[1][0]).log_integral(Interval(first.lower, first.upper).mean), 0.0);
}

}  // namespace mvnsim
