#include "host/studies/tails.hpp"

#include <algorithm>
#include <cmath>

namespace mvnsim {
namespace {

/// Quantiles are taken at equal steps of -ln(probability), out to e^-100.
constexpr double quantile_step = 0.25;
constexpr int quantile_count = 400;

/// Values that the whole study meets fewer times than this count as unseen, and may hold this share of the variance.
/// With these and a thousand replicates or more, 95% intervals that are given cover over 90% of the time.
constexpr double sightings = 3;
constexpr double unseen_share = 0.5;

}  // namespace

Tails::Tails(std::vector<Atom> atoms, double moments_below) : atoms_(std::move(atoms)), moments_below_(moments_below) {
  std::ranges::sort(atoms_, std::greater(), &Atom::square);
}

Tails Tails::of_quantiles(const std::function<double(double)>& exceeded, double moments_below) {
  std::vector<Atom> atoms;
  for (int i = 0; i < quantile_count; ++i) {
    const double value = exceeded(std::exp(-(i + 0.5) * quantile_step));
    atoms.push_back({value * value, -std::exp(-i * quantile_step) * std::expm1(-quantile_step)});
  }
  return Tails(std::move(atoms), moments_below);
}

// For a mean of n terms y with v = E y² and f = E y⁴, n times its square has a variance of about 2v² + f/n.
bool Tails::support_standard_error(int order, Index n, Index replicates) const {
  if (!has_moment(4 * order)) return false;
  const auto squared_term = [&](const Atom& atom) { return order == 1 ? atom.square : std::pow(atom.square - 1, 2); };
  double second = 0;
  double fourth = 0;
  if (!atoms_.empty() && moments_below_ < all_moments) {
    // Beyond the last quantile a power law's terms form a geometric series.
    const double ratio = std::expm1((1 - 4 * order / moments_below_) * quantile_step);
    fourth = atoms_.front().probability * std::pow(squared_term(atoms_.front()), 2) / ratio;
  }
  double unseen = fourth;
  double rare = sightings / (static_cast<double>(n) * static_cast<double>(replicates));
  for (const Atom& atom : atoms_) {
    const double term = squared_term(atom);
    second += atom.probability * term;
    fourth += atom.probability * term * term;
    unseen += std::clamp(rare, 0.0, atom.probability) * term * term;
    rare -= atom.probability;
  }
  return unseen <= unseen_share * (2 * second * second * static_cast<double>(n) + fourth);
}

}  // namespace mvnsim
