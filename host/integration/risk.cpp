#include "host/integration/function_values.hpp"
#include "host/integration/upper_tail.hpp"
#include "host/runtime/arguments.hpp"
#include "mvnsim/algebra.hpp"

namespace mvnsim {
namespace {

Normal<double> loss_of(const Normal<double>& normal, VectorView<const double> weights) {
  require_finite_vector("the list of weights", weights, normal.dim());
  Matrix<double> row(1, normal.dim());
  for (Index j = 0; j < normal.dim(); ++j) row(0, j) = -weights[j];
  return affine(normal, row);
}

}  // namespace

Risk risk(const Scenarios& scenarios, const RowFunction& loss, RiskOptions options) {
  require_probability("the level", options.level);
  if (!loss.compute && scenarios.dim > 1) throw InvalidArgument("there is no loss function");
  const double least = std::round(10 / std::min(options.level, 1 - options.level));
  if (static_cast<double>(options.n) < least) {
    throw InvalidArgument(
        fmt::format("the level {} needs {:.0f} scenarios or more, not {}", options.level, least, options.n));
  }
  UpperTail tail(options.level);
  for_each_value(
      draws_of(scenarios, options.seed), loss, 0, options.n, [&](MatrixView<const double> values, Index /*first*/) {
        const auto count = static_cast<std::size_t>(values.rows());
        scenarios.device.is_cpu() ? tail.add({values.data(), count}) : tail.add({to_host(values).data(), count});
      });
  return tail.result();
}

Risk portfolio_risk(const Normal<double>& normal, VectorView<const double> weights, RiskOptions options) {
  return risk(loss_of(normal, weights), {}, options);
}

Risk portfolio_risk(const StudentT<double>& student, VectorView<const double> weights, RiskOptions options) {
  const StudentT<double> loss(student.df(), loss_of(student.scale(), weights));
  Risk found = risk(loss, {}, options);
  if (loss.scale().rank() == 0) return found;
  if (student.df() <= 2) found.expected_shortfall.se = std::numeric_limits<double>::quiet_NaN();
  if (student.df() <= 1) found.expected_shortfall.value = std::numeric_limits<double>::infinity();
  return found;
}

}  // namespace mvnsim
