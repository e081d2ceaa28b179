#include "host/integration/box.hpp"

#include <algorithm>

#include "host/integration/interval.hpp"
#include "host/runtime/arguments.hpp"
#include "kernels/cpu/interrupt.hpp"
#include "mvnsim/probability.hpp"

namespace mvnsim {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// In standard deviations. Programs write a bound beyond it when they mean none.
constexpr double farthest = 1e15;

Eigen::VectorXd side_of(VectorView<const double> given, Index dim, const char* name, double none,
                        const std::string& place) {
  if (given.size() == 0) return Eigen::VectorXd::Constant(dim, none);
  require_input("a bound", given.as_column(), 1, Device::cpu());
  if (given.size() != dim) {
    throw InvalidArgument(fmt::format("there are {} {} bounds for {} variables", given.size(), name, dim));
  }
  Eigen::VectorXd side(dim);
  for (Index j = 0; j < dim; ++j) {
    side[j] = given[j];
    if (std::isnan(side[j]))
      throw InvalidArgument(fmt::format("{}{} bound {} is nan (counting from 1)", place, name, j + 1));
  }
  return side;
}

/// A variable that has not had its turn, on the standard scale.
struct Waiting {
  Index variable;
  double lower;
  double upper;
  Eigen::VectorXd rest;  ///< Its row of the factor, less the directions that have been taken.
  double variance = 1;   ///< Of that.
  double mean = 0;
  std::vector<double> coefficients{};

  [[nodiscard]] double log_mass() const {
    const double sd = std::sqrt(variance);
    return log_mass_between((lower - mean) / sd, (upper - mean) / sd);
  }

  [[nodiscard]] Constraint on_last() const {
    const double last = coefficients.back();
    const Eigen::Map<const Eigen::VectorXd> before(coefficients.data(), std::ssize(coefficients) - 1);
    return {(last > 0 ? lower : upper) / last, (last > 0 ? upper : lower) / last, before / last};
  }
};

double standardised(double bound, double mean, double sd) {
  const double z = (bound - mean) / sd;
  return std::abs(z) > farthest ? std::copysign(infinity, z) : z;
}

}  // namespace

Bounds::Bounds(VectorView<const double> given_lower, VectorView<const double> given_upper, Index dim,
               const std::string& place)
    : lower(side_of(given_lower, dim, "lower", -infinity, place)),
      upper(side_of(given_upper, dim, "upper", infinity, place)) {
  for (Index j = 0; j < dim; ++j) {
    if (lower[j] <= upper[j]) continue;
    throw InvalidArgument(fmt::format("{}variable {} (counting from 1) has the lower bound {} above its upper bound {}",
                                      place, j + 1, lower[j], upper[j]));
  }
}

// Gram-Schmidt on the factor's rows is stable in any order, where Cholesky on a singular covariance is not.
Box::Box(const NormalModel& model, const Bounds& bounds, bool keeps_all) {
  std::vector<Waiting> waiting;
  for (Index j = 0; j < model.dim() && impossible < 0; ++j) {
    if (model.sd[j] == 0) {
      if (model.mean[j] < bounds.lower[j] || model.mean[j] > bounds.upper[j]) impossible = j;
      continue;
    }
    const double lower = standardised(bounds.lower[j], model.mean[j], model.sd[j]);
    const double upper = standardised(bounds.upper[j], model.mean[j], model.sd[j]);
    if (!(lower < upper)) impossible = j;
    if (!keeps_all && lower == -infinity && upper == infinity) continue;
    if (std::ssize(waiting) == max_box_dim)
      throw InvalidArgument(fmt::format("a box may involve at most {} variables", max_box_dim));
    waiting.push_back({j, lower, upper, as_eigen(model.factor.view()).row(j) / model.sd[j]});
  }
  if (impossible >= 0) return;
  if (keeps_all) loadings = RowMajor::Zero(model.dim(), std::ssize(waiting));
  means.resize(std::ssize(waiting));

  const auto settle = [&](const Waiting& done) {
    if (constraints.back().empty() || done.lower > -infinity || done.upper < infinity)
      constraints.back().push_back(done.on_last());
    for (Index i = 0; i < rank() && keeps_all; ++i)
      loadings(done.variable, i) = model.sd[done.variable] * done.coefficients[i];
    return true;
  };
  std::vector<double> log_masses;
  while (!waiting.empty()) {
    cpu::poll_interrupt();
    log_masses.clear();
    for (const Waiting& each : waiting) log_masses.push_back(each.log_mass());
    const auto place = waiting.begin() + (std::ranges::min_element(log_masses) - log_masses.begin());
    Waiting next = std::move(*place);
    waiting.erase(place);

    // Mirrored, an upper bound alone becomes a lower one, which costs the integrand less.
    const double sd =
        std::copysign(std::sqrt(next.variance), next.lower == -infinity && next.upper < infinity ? -1 : 1);
    const double ends[] = {(next.lower - next.mean) / sd, (next.upper - next.mean) / sd};
    const double mean = means[rank()] = Interval(std::min(ends[0], ends[1]), std::max(ends[0], ends[1])).mean;
    next.coefficients.push_back(sd);
    constraints.emplace_back();
    settle(next);

    const Eigen::VectorXd direction = next.rest / sd;
    for (Waiting& each : waiting) {
      const double coefficient = each.coefficients.emplace_back(each.rest.dot(direction));
      each.rest -= coefficient * direction;
      each.variance = each.rest.squaredNorm();
      each.mean += coefficient * mean;
    }
    std::erase_if(waiting,
                  [&](const Waiting& each) { return each.variance <= std::max(model.cut, 1e-28) && settle(each); });
  }
  means.conservativeResize(rank());
  if (keeps_all) loadings.conservativeResize(Eigen::NoChange, rank());
}

bool Box::has_ties() const {
  return std::ranges::any_of(constraints, [](const auto& each) { return each.size() > 1; });
}

void Box::write_plan(const Eigen::VectorXd& tilts, double log_scale, std::vector<double>& plan) const {
  plan.insert(plan.end(), {static_cast<double>(rank()), log_scale});
  for (Index i = 0; i < rank(); ++i) {
    const std::vector<Constraint>& own = constraints[i];
    const bool bounded = std::ranges::any_of(own, [](const Constraint& each) { return each.upper < infinity; });
    plan.insert(plan.end(), {tilts[i], bounded ? 1.0 : 0.0, static_cast<double>(own.size())});
    for (const Constraint& each : own) {
      plan.insert(plan.end(), {each.lower, each.upper});
      plan.insert(plan.end(), each.coefficients.begin(), each.coefficients.end());
    }
  }
}

}  // namespace mvnsim
