// Expectations and tail risks of a function of the draws, in bounded memory. docs/monte-carlo.md describes the methods.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "mvnsim/estimate.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/student.hpp"
#include "mvnsim/tile_function.hpp"

namespace mvnsim {

/// The draws of any distribution, in float64.
struct Scenarios {
  template <class Distribution>
    requires requires(const Distribution& given) { given.in_float64(); }
  Scenarios(const Distribution& given)  // NOLINT(google-explicit-constructor)
      : dim(given.dim()),
        device(given.device()),
        draw([wide = given.in_float64()](MatrixView<double> out, Position where) { wide.sample(out, where); }) {}

  Index dim;
  Device device;
  std::function<void(MatrixView<double> out, Position where)> draw;
};

/// One number for each row. by_row() makes `compute` from a functor.
struct RowFunction {
  TileFunction compute;
  /// For an interpreter's sake: only the caller's thread calls it, with a few megabytes at a time.
  bool on_callers_thread = false;
};

enum class Sampling { plain, antithetic, sobol };

/// Takes "plain", "antithetic" or "sobol".
MVNSIM_API Sampling sampling_named(std::string_view name);

struct ExpectOptions {
  /// The values of the function to average or, with a tolerance, the most. Antithetic sampling rounds it up to an even
  /// number, and Sobol sampling to a power of two from 4096 on.
  Index n = Index{1} << 20;
  double tolerance = 0;  ///< If positive, it stops once three standard errors are within this.
  std::uint64_t seed = 0;
  Sampling sampling = Sampling::plain;
};

struct Average : Estimate {
  Index n = 0;
  bool converged = true;  ///< Whether it met the tolerance.
};

/// E f(X). The standard error assumes a finite variance. Throws InvalidArgument if f gives a NaN or an infinity.
MVNSIM_API Average expect(const Normal<double>& normal, const RowFunction& f, ExpectOptions options = {});
/// Any other distribution has only plain sampling.
MVNSIM_API Average expect(const Scenarios& scenarios, const RowFunction& f, ExpectOptions options = {});

struct RiskOptions {
  double level = 0.99;
  Index n = 1'000'000;  ///< It must leave ten scenarios on each side of the level.
  std::uint64_t seed = 0;
};

struct Risk {
  Estimate value_at_risk;       ///< The ⌈n·level⌉-th smallest loss.
  Estimate expected_shortfall;  ///< The mean of the worst 1 - level of the losses.
};

/// Of any loss. It makes one pass, and keeps O(√n) values.
MVNSIM_API Risk risk(const Scenarios& scenarios, const RowFunction& loss, RiskOptions options = {});

/// Of the loss -weights·x, which is drawn from its own law in one dimension. The shortfall has no standard error for
/// df ≤ 2, and is infinite for df ≤ 1.
MVNSIM_API Risk portfolio_risk(const Normal<double>& normal, VectorView<const double> weights,
                               RiskOptions options = {});
MVNSIM_API Risk portfolio_risk(const StudentT<double>& student, VectorView<const double> weights,
                               RiskOptions options = {});

}  // namespace mvnsim
