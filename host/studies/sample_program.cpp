#include "host/studies/sample_program.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace mvnsim {

SampleProgram::SampleProgram(const ParentModel& parent, Index n)
    : parent_(parent),
      n_(static_cast<double>(n)),
      mixing_(constant_of(parent.mixing)),
      whitening_(constant_of(parent.whitening)) {
  const Index k = parent.sources;
  if (parent.kind == ParentModel::Kind::exact_normal) {
    constexpr auto purpose = random::Purpose::normal_statistics;
    error_ = mean_ = combine(1 / std::sqrt(n_), normals(1, k, purpose, LinePart::means));
    spread_ = combine(1 / std::sqrt(n_ - 1), bartlett(descending_df(n_ - 1, k), purpose));
    return;
  }
  const Operand sums = input(1, k);
  products_ = input(k, k, Shape::lower_triangular);
  error_ = mean_ = combine(1 / n_, sums, parent.is_stored() ? input(1, k) : Operand{});
  if (parent.is_stored()) error_ = combine(1, mean_, constant({parent.source_mean.data(), 1, k}, Shape::dense, -1));
  // Each addition that leads to a sum can lose half a last place, and the square of the mean loses twice that.
  const Index additions = segment_rows(n) + std::bit_width(static_cast<std::uint64_t>(n));
  spread_ =
      covariance(sums, products_, n, 1.5 * static_cast<double>(additions) * std::numeric_limits<double>::epsilon());
}

Operand SampleProgram::constant_of(const LinearMap& map) {
  return map.is_identity() ? Operand{} : constant(map.matrix, map.shape);
}

Operand SampleProgram::sample_mean() { return combine(1, mapped(mean_, mixing_), constant(parent_.base)); }

Operand SampleProgram::centred_mean() { return mapped(error_, mixing_); }

Operand SampleProgram::sample_covariance() {
  if (!products_.exists()) return gram(mixing_.exists() ? product(mixing_, spread_) : spread_);
  return mixing_.exists() ? congruence(mixing_, spread_) : spread_;
}

Operand SampleProgram::whitened_mean() { return mapped(error_, whitening_); }

Operand SampleProgram::tested_mean() { return parent_.tests_whitened() ? whitened_mean() : error_; }

Operand SampleProgram::tested_factor() {
  if (!products_.exists()) return spread_;
  return cholesky(parent_.tests_whitened() ? congruence(whitening_, spread_) : spread_);
}

// tr S⁻¹ is within the rank of 1/λ_min. Each sum was rounded at the size of its own columns' squares, but whitening
// spreads the errors of the largest over all of S.
Operand SampleProgram::condition(Operand factor, Operand inverse) {
  if (products_.exists() && !parent_.tests_whitened()) {
    return combine(factor.rows / n_, by_rows(Operation::sum, weighted_squares(inverse, products_)));
  }
  Operand size = combine(1, by_rows(Operation::squares, tested_mean()), constant(std::vector{1.0}));
  size = combine(1, total(Operation::squares, factor), size);
  return combine(parent_.whitening_gain, product(size, total(Operation::squares, inverse)));
}

}  // namespace mvnsim
