#include "host/studies/rates.hpp"

#include <algorithm>
#include <cmath>

namespace mvnsim {

std::optional<Estimate> fit_rate(std::vector<RatePoint> points, double floor) {
  std::erase_if(points, [&](const RatePoint& point) {
    return !(point.estimate.value > floor) || point.estimate.se > point.estimate.value;
  });
  if (points.size() < 3) return std::nullopt;
  std::ranges::sort(points, {}, &RatePoint::n);
  const auto size = [](const RatePoint& point) { return static_cast<double>(point.n); };
  double centre = 0;
  for (const RatePoint& point : points) centre += std::log(size(point)) / static_cast<double>(points.size());

  double squares = 0;
  double products = 0;
  double variance = 0;
  // A sample is the start of each larger one, so two sizes' errors have a correlation of about their ratio.
  double earlier = 0;
  for (const RatePoint& point : points) {
    const double x = std::log(size(point)) - centre;
    const double error = x * point.estimate.se / point.estimate.value;
    squares += x * x;
    products += x * std::log(point.estimate.value);
    variance += error * (error + 2 * earlier / size(point));
    earlier += error * size(point);
  }
  return Estimate{products / squares, std::sqrt(variance) / squares};
}

}  // namespace mvnsim
