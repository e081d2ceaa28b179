#include "host/integration/interval.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace mvnsim {
namespace {

constexpr double log_root_two_pi = 0.9189385332046728;
/// Up to here erfc is far from underflow, and from here the asymptotic series needs few terms.
constexpr double far_out = 25;

double tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

double log_far_tail(double x) {
  double series = 1;
  for (int k = 9; k > 0; --k) series = 1 - (2 * k - 1) / (x * x) * series;
  return std::log(series / x) - x * x / 2 - log_root_two_pi;
}

}  // namespace

double log_mass_between(double a, double b) {
  if (!(a < b)) return -std::numeric_limits<double>::infinity();
  if (a + b < 0) return log_mass_between(-b, -a);
  const double width = b - a;
  if (width * (1 + std::abs(a)) < 1e-3) {
    const double middle = a + width / 2;
    return std::log(width) + std::log1p(width * width * (middle * middle - 1) / 24) - middle * middle / 2 -
           log_root_two_pi;
  }
  if (a < -1) return std::log1p(-tail(-a) - tail(b));
  if (a < far_out) return std::log(tail(a) - tail(b));
  const double near = log_far_tail(a);
  return std::isinf(b) || std::isinf(near) ? near : near + std::log(-std::expm1(log_far_tail(b) - near));
}

Interval::Interval(double a, double b) : log_mass(log_mass_between(a, b)) {
  const double side = a + b < 0 ? -1 : 1;
  if (side < 0) a = -std::exchange(b, -a);
  const double width = b - a;
  if (a > 40 || width < 1e-3) {
    // Here the law is all but exponential.
    const double rate = a + std::min(width / 2, 2 / std::abs(a));
    const double span = std::min(width, 80 / std::abs(rate));
    const double fall = rate * span;
    const bool flat = std::abs(fall) < 1e-3;
    mean = side * (a + span * (flat ? 0.5 - fall / 12 : 1 / fall - 1 / std::expm1(fall)));
    variance = span * span * (flat ? 1.0 / 12 : 1 / (fall * fall) - 1 / std::pow(2 * std::sinh(fall / 2), 2));
    return;
  }
  const double at_a = std::exp(-a * a / 2 - log_root_two_pi - log_mass);
  const double at_b = std::exp(-b * b / 2 - log_root_two_pi - log_mass);
  mean = side * (at_a - at_b);
  variance = std::clamp(1 + (at_a > 0 ? a * at_a : 0) - (at_b > 0 ? b * at_b : 0) - mean * mean, 1e-12, 1.0);
}

}  // namespace mvnsim
