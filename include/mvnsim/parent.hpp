// The population that a study draws its samples from.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mvnsim/config.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/tile_function.hpp"

namespace mvnsim {

class ParentOnDevice;

/// The most observations that a sample can have.
inline constexpr Index max_sample_size = 1'000'000'000'000;

/// A population of your own, as a function of independent variates.
struct CustomParent {
  enum class Variates { normal, uniform };  ///< Standard normal, or uniform strictly between 0 and 1.

  Variates variates = Variates::normal;
  Index count = 0;            ///< Variates an observation, up to 65,536.
  TileFunction observe = {};  ///< From each row of variates to an observation.
  /// Moments of every order below this are finite, and a study sees enough of the tails to estimate them. Above 4 the
  /// mean's error gets a standard error, and above 8 the covariance's.
  double moments_below = 4;
};

/// Real is the type of the results, and of the variates of light-tailed laws; sums and statistics are always float64.
/// Immutable, cheap to copy, and safe to share among threads. Constructors throw InvalidArgument, and refuse a
/// population that does not vary or has no finite variance.
template <class Real>
class MVNSIM_API Parent {
 public:
  /// μ + L·ε, with the mean, factor and device of `normal`, and independent ε_j of mean 0 and variance 1 from `law`:
  /// normal, uniform, exponential, lognormal, t:DF, bernoulli:Q or pareto:ALPHA.
  Parent(const Normal<Real>& normal, std::string_view law = "normal");  // NOLINT(google-explicit-constructor)

  /// `moments` states the true mean and covariance of the observations, and the device.
  Parent(const Normal<Real>& moments, CustomParent custom);

  /// Draws the rows of a table with replacement. Its covariance has the divisor n. The table is copied.
  static Parent resampling(MatrixView<const double> table, Device device = {});

  /// The very same population on another device.
  [[nodiscard]] Parent on(Device device) const;
  /// Makes and sums the observations of a normal parent, like any other's, and does not use the exact law.
  [[nodiscard]] Parent by_brute_force() const;

  /// The normal distribution with this mean and covariance.
  [[nodiscard]] const Normal<Real>& moments() const { return moments_; }
  [[nodiscard]] Device device() const { return moments_.device(); }
  [[nodiscard]] Index dim() const { return moments_.dim(); }
  /// The law in its standard spelling, "data" or "custom".
  [[nodiscard]] const std::string& name() const;

  /// The shift of the mean that has this Mahalanobis length, and moves the first variable that varies by as many of its
  /// standard deviations. The others move as their regression on it predicts.
  [[nodiscard]] std::vector<double> shift_by(double distance) const;

  /// For the library's own use.
  [[nodiscard]] const ParentOnDevice& resident() const { return *resident_; }

 private:
  template <class Model>
  Parent(const Normal<Real>& moments, std::shared_ptr<Model> model);

  Normal<Real> moments_;
  std::shared_ptr<const ParentOnDevice> resident_;
};

extern template class Parent<float>;
extern template class Parent<double>;

}  // namespace mvnsim
