#include "host/integration/unseen.hpp"

#include <boost/math/distributions/normal.hpp>

namespace mvnsim {
namespace {

/// Beyond this slope a constraint acts as a step, which may cut off any sliver.
constexpr double steepest = 8;
/// Nearer bounds are passed by a hundred of the first points, and show in the spread.
constexpr double nearest = 2;

double tail(double x) { return cdf(complement(boost::math::normal(), x)); }

}  // namespace

Unseen::Unseen(const Box& box) : has_cliff_(box.has_ties()) {
  for (Index i = 1; i < box.rank(); ++i) {
    const Constraint& own = box.constraints[i][0];
    const double slope = own.coefficients.norm();
    const double centre = own.coefficients.dot(box.means.head(i));
    const double sd = std::hypot(1, slope);
    for (const double gap : {centre - own.lower, own.upper - centre}) {
      if (std::isinf(gap)) continue;
      has_cliff_ = has_cliff_ || slope > steepest;
      if (gap > nearest * sd) bounds_.push_back({gap / sd, slope / sd});
    }
  }
}

// Given that a bound is passed, the variables before it lie about correlation·distance out. The points reach `edge`.
double Unseen::floor(Index points) const {
  const double one_point = 1 / static_cast<double>(points);
  if (has_cliff_) return one_point;
  const double edge = quantile(complement(boost::math::normal(), one_point));
  double mass = 0;
  for (const auto [distance, r] : bounds_)
    mass += r * tail(distance) * tail((edge - r * distance) / std::sqrt(1 - r * r));
  return std::min(mass, one_point);
}

}  // namespace mvnsim
