// The start of every program on a replicate: its x̄ and S, from the exact law or from the sums of its observations.
#pragma once

#include "host/distributions/program_builder.hpp"
#include "host/studies/parent_model.hpp"

namespace mvnsim {

class SampleProgram : public ProgramBuilder {
 public:
  SampleProgram(const ParentModel& parent, Index n);

  /// x̄ - μ as a row, and S, of which only the lower triangle may be known.
  Operand centred_mean();
  Operand sample_covariance();

  /// The same two in the parent's whitened coordinates, with S as its Cholesky factor.
  Operand whitened_mean();
  Operand whitened_factor();

 private:
  Operand constant_of(const LinearMap& map);

  bool is_exact_;
  Operand mixing_;
  Operand whitening_;
  Operand mean_;    ///< Of the rows u.
  Operand spread_;  ///< Their covariance, or from the exact law its factor.
};

}  // namespace mvnsim
