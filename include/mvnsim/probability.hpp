// The probability of a box, and draws from within one. docs/monte-carlo.md describes the methods.
// Bounds are in host memory, and may be infinite. An empty list stands for no bound.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/estimate.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

/// The most variables that a box may involve.
inline constexpr Index max_box_dim = 3000;

/// The work goes on until three standard errors are within both tolerances. An infinite one does not count.
struct ProbabilityOptions {
  double tolerance = 1e-5;
  double relative_tolerance = 1e-3;
  Index max_points = 0;  ///< For each box. Zero allows what takes some ten seconds on two cores.
  std::uint64_t seed = 0;
};

struct Probability : Estimate {
  double log_value = 0;    ///< It stays finite where the value underflows.
  double relative_se = 0;  ///< Also the standard error of log_value.
  Index n = 0;             ///< The points that were used; none where quadrature gives the answer.
  bool converged = true;   ///< Whether it met the tolerances.
};

/// P(lower ≤ X ≤ upper), on the distribution's device. Throws InvalidArgument at a NaN, or a lower bound above its
/// upper.
MVNSIM_API Probability probability(const Normal<double>& normal, VectorView<const double> lower,
                                   VectorView<const double> upper, ProbabilityOptions options = {});

/// For a box in each row. Each gets the very result that it would get alone.
MVNSIM_API std::vector<Probability> probabilities(const Normal<double>& normal, MatrixView<const double> lower,
                                                  MatrixView<const double> upper, ProbabilityOptions options = {});

class TruncatedSampler;

/// A normal distribution within a box, whose draws are exact and independent. It computes in float64.
template <class Real>
class MVNSIM_API TruncatedNormal {
 public:
  /// Throws InvalidArgument if the box has no probability, or if fewer than one proposal in 100,000 would be accepted.
  TruncatedNormal(const Normal<Real>& normal, VectorView<const double> lower, VectorView<const double> upper);

  [[nodiscard]] TruncatedNormal<double> in_float64() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] Index dim() const;
  /// The share of proposals that are accepted, to about a tenth of itself.
  [[nodiscard]] double acceptance() const;

  /// As Normal::sample(), but it waits.
  void sample(MatrixView<Real> out, Position where, Stream stream = {}) const;
  [[nodiscard]] Matrix<Real> sample(Index n, Position where) const;

 private:
  template <class>
  friend class TruncatedNormal;
  explicit TruncatedNormal(std::shared_ptr<const TruncatedSampler> sampler) : sampler_(std::move(sampler)) {}

  std::shared_ptr<const TruncatedSampler> sampler_;
};

}  // namespace mvnsim
