// The few numbers that a CLT study keeps of each replicate.
#pragma once

#include <vector>

#include "host/studies/replicates.hpp"

namespace mvnsim {

/// The columns of a table of outcomes. ȳ and S_y are the mean and covariance in whitened coordinates.
namespace outcome {
inline constexpr int mean_error = 0;  ///< ‖x̄ - μ‖², in units of error_unit()
inline constexpr int cov_error = 1;   ///< ‖S - Σ‖², in units of its square
inline constexpr int distance = 2;    ///< ‖ȳ‖
inline constexpr int marginal = 3;    ///< The first varying coordinate of x̄ - μ, over its standard deviation
// Only if n is above the rank:
inline constexpr int condition = 4;  ///< How much S_y⁻¹ magnifies rounding errors in the sums
inline constexpr int hotelling = 5;  ///< T²/n, or NaN if S is singular; then the same under each shift
}  // namespace outcome

/// A power of two near the largest standard deviation, which keeps eighth powers in range.
double error_unit(const ParentModel& parent);

class Outcomes {
 public:
  /// `parent` must outlive this.
  Outcomes(const ParentOnDevice& parent, Index n, const std::vector<Shift>& shifts);

  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index batch() const { return replicates_.batch(columns_); }

  /// Writes a row for each replicate from `where` on.
  void compute(Position where, MatrixView<double> out) const;

 private:
  Replicates replicates_;
  Index columns_;
};

}  // namespace mvnsim
