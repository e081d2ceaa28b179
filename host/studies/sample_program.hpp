// The start of every program on a replicate: its x̄ and S, from the exact law or from the sums of its observations.
#pragma once

#include "host/distributions/program_builder.hpp"
#include "host/studies/parent_model.hpp"

namespace mvnsim {

class SampleProgram : public ProgramBuilder {
 public:
  SampleProgram(const ParentModel& parent, Index n);

  /// x̄ and x̄ - μ as rows, and S, of which only the lower triangle may be known.
  Operand sample_mean();
  Operand centred_mean();
  Operand sample_covariance();

  /// x̄ - μ in coordinates whose covariance is the identity.
  Operand whitened_mean();

  /// x̄ - μ and the Cholesky factor of S in the coordinates of T².
  Operand tested_mean();
  Operand tested_factor();
  /// How much the inverse of that S magnifies the rounding errors of the sums. The pivots alone cannot tell: they pass
  /// half of all singular matrices.
  Operand condition(Operand factor, Operand inverse);

 private:
  Operand constant_of(const LinearMap& map);
  Operand mapped(Operand row, Operand by) { return by.exists() ? product_rows(row, by) : row; }

  const ParentModel& parent_;
  double n_;
  Operand mixing_;
  Operand whitening_;
  Operand products_;  ///< The sums of products, if there are any.
  Operand mean_;      ///< Of the rows u.
  Operand error_;     ///< The same, less its expectation.
  Operand spread_;    ///< Their covariance, or from the exact law its factor.
};

}  // namespace mvnsim
