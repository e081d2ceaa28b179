// Whether a study has seen enough of a parent's tails for the spread of its errors to mean anything.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim {

/// The law of a standardised variate's square.
class Tails {
 public:
  struct Atom {
    double square;
    double probability;
  };
  static constexpr double all_moments = std::numeric_limits<double>::infinity();

  /// Moments of orders below `moments_below` are finite. With no atoms nothing else is known, or doubted.
  explicit Tails(std::vector<Atom> atoms = {}, double moments_below = all_moments);

  /// From the value that a variate exceeds with a given probability.
  static Tails of_quantiles(const std::function<double(double)>& exceeded, double moments_below = all_moments);

  [[nodiscard]] bool has_moment(int order) const { return order < moments_below_; }

  /// Whether the squared error of a sample's mean (order 1) or covariance (order 2) has a finite variance, most of
  /// which comes from values that occur a few times among the replicates. If not, its sample variance is far too small.
  [[nodiscard]] bool support_standard_error(int order, Index n, Index replicates) const;

 private:
  std::vector<Atom> atoms_;  ///< By descending square.
  double moments_below_;
};

}  // namespace mvnsim
