#include "host/studies/sample_program.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace mvnsim {

SampleProgram::SampleProgram(const ParentModel& parent, Index n)
    : is_exact_(parent.kind == ParentModel::Kind::exact_normal),
      mixing_(constant_of(parent.mixing)),
      whitening_(constant_of(parent.whitening)) {
  const auto size = static_cast<double>(n);
  const Index k = parent.sources;
  if (is_exact_) {
    constexpr auto purpose = random::Purpose::normal_statistics;
    mean_ = combine(1 / std::sqrt(size), normal_row(k, purpose, LinePart::means));
    spread_ = combine(1 / std::sqrt(size - 1), bartlett(descending_df(size - 1, k), purpose));
    return;
  }
  const Operand sums = input(1, k);
  const Operand products = input(k, k, Shape::lower_triangular);
  // Each of the additions that lead to one sum can lose half a last place, and the square of the mean loses twice that.
  const Index additions = segment_rows(n) + std::bit_width(static_cast<std::uint64_t>(n));
  mean_ = combine(1 / size, sums);
  spread_ =
      covariance(sums, products, n, 1.5 * static_cast<double>(additions) * std::numeric_limits<double>::epsilon());
}

Operand SampleProgram::constant_of(const LinearMap& map) {
  return map.is_identity() ? Operand{} : constant(map.matrix, map.shape);
}

Operand SampleProgram::centred_mean() { return mixing_.exists() ? product_rows(mean_, mixing_) : mean_; }

Operand SampleProgram::sample_covariance() {
  if (is_exact_) return gram(mixing_.exists() ? product(mixing_, spread_) : spread_);
  return mixing_.exists() ? congruence(mixing_, spread_) : spread_;
}

Operand SampleProgram::whitened_mean() { return whitening_.exists() ? product_rows(mean_, whitening_) : mean_; }

Operand SampleProgram::whitened_factor() {
  if (is_exact_) return spread_;
  return cholesky(whitening_.exists() ? congruence(whitening_, spread_) : spread_);
}

}  // namespace mvnsim
