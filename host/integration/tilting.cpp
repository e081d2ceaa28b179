// For a point y, the tilt that minimises its weight is the one whose proposal has the mean y, and each variable finds
// its own. The least log-weight is concave in y, and falls to -∞ at the walls of the box, so Newton's method stays
// inside.
#include "host/integration/tilting.hpp"

#include <optional>

#include "host/integration/interval.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/cpu/interrupt.hpp"

namespace mvnsim {
namespace {

struct Point {
  Eigen::VectorXd y;
  Eigen::VectorXd tilts;
  Eigen::VectorXd gradient;
  Eigen::VectorXd stiffness;  ///< Minus the Hessian is I + Aᵀ·diag(stiffness)·A, with A the constraints' matrix.
  double value = 0;
  double size = 1;  ///< Of the value's terms.
};

/// Moves the tilt until the mean within [a, b] is y, which grows with it.
Interval match_mean(double a, double b, double y, double& tilt) {
  double low = -std::numeric_limits<double>::infinity();
  double high = -low;
  for (int steps = 0;; ++steps) {
    const Interval within(a - tilt, b - tilt);
    const double miss = y - (tilt + within.mean);
    const double noise = 1e-13 * (std::abs(tilt) + std::abs(y));
    if (std::abs(miss) <= 1e-10 * std::sqrt(within.variance) + noise || steps == 100) return within;
    (miss > 0 ? low : high) = tilt;
    tilt += miss / within.variance;
    if (!(tilt > low && tilt < high)) tilt = (low + high) / 2;
  }
}

/// Nothing outside the box.
std::optional<Point> point_at(const Box& box, Eigen::VectorXd y, const Eigen::VectorXd& tilts) {
  Point at{std::move(y), tilts, Eigen::VectorXd::Zero(box.rank()), Eigen::VectorXd(box.rank())};
  for (Index i = 0; i < box.rank(); ++i) {
    const Constraint& own = box.constraints[i][0];
    const double centre = own.coefficients.dot(at.y.head(i));
    if (!(at.y[i] > own.lower - centre && at.y[i] < own.upper - centre)) return std::nullopt;
    double& tilt = at.tilts[i];
    const Interval within = match_mean(own.lower - centre, own.upper - centre, at.y[i], tilt);
    at.value += within.log_mass + tilt * (tilt / 2 - at.y[i]);
    at.size += std::abs(within.log_mass) + tilt * tilt;
    at.gradient[i] -= tilt;
    at.gradient.head(i) += within.mean * own.coefficients;
    at.stiffness[i] = 1 / within.variance - 1;
  }
  return std::isfinite(at.value) ? std::optional(std::move(at)) : std::nullopt;
}

std::optional<Eigen::VectorXd> newton_step(const Box& box, const Point& at) {
  RowMajor columns = RowMajor::Identity(box.rank(), box.rank());
  for (Index i = 0; i < box.rank(); ++i) columns.col(i).head(i) = box.constraints[i][0].coefficients;
  RowMajor factor = gram(columns * at.stiffness.cwiseSqrt().asDiagonal());
  // A narrow interval is so stiff that the 1 alone would be lost in the rounding.
  factor.diagonal() = (1 + 1e-14) * factor.diagonal().array() + 1;
  if (!factor.allFinite() || !Device::cpu().backend().cholesky(view_of(factor))) return std::nullopt;
  const Eigen::VectorXd half = factor.triangularView<Eigen::Lower>().solve(at.gradient);
  return factor.transpose().triangularView<Eigen::Upper>().solve(half);
}

}  // namespace

Tilting::Tilting(const Box& box) : tilts(Eigen::VectorXd::Zero(box.rank())) {
  std::optional<Point> at = point_at(box, box.means, tilts);
  for (int steps = 0; at && steps < 100; ++steps) {
    cpu::poll_interrupt();
    tilts = at->tilts;
    log_weight = at->value;
    auto step = newton_step(box, *at);
    if (!step) break;
    const double gain = step->dot(at->gradient);
    const double rounding = 1e-14 * at->size;
    is_bound = gain < 1e-10 + rounding;
    if (gain < 1e-16 + 1e-8 * rounding) break;
    std::optional<Point> next;
    for (int halvings = 0; halvings < 40 && !next; ++halvings, *step /= 2) {
      next = point_at(box, at->y + *step, at->tilts);
      if (next && next->value < at->value + 1e-4 * step->dot(at->gradient) - rounding) next.reset();
    }
    if (is_bound && next && steps > 0 && next->value <= at->value) break;
    at = std::move(next);
  }
  // No weight depends on the last variable, whose best tilt is zero.
  tilts[box.rank() - 1] = 0;
  if (log_weight != 0 || is_bound) return;
  for (Index i = 0; i < box.rank(); ++i) {
    const Constraint& own = box.constraints[i][0];
    const double centre = own.coefficients.dot(box.means.head(i));
    log_weight += log_mass_between(own.lower - centre, own.upper - centre);
  }
}

}  // namespace mvnsim
