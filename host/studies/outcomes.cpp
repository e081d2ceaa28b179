#include "host/studies/outcomes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/studies/sample_program.hpp"

namespace mvnsim {
namespace {

/// S counts as singular from this condition on. A continuous law's S never is, so there only a failed factorisation
/// counts.
double singular_condition(const ParentModel& parent, Index n) {
  if (!parent.may_be_singular) return std::numeric_limits<double>::infinity();
  const double rounding = 4 * (2 + std::sqrt(static_cast<double>(segment_rows(n))));
  return 1 / (rounding * std::numeric_limits<double>::epsilon());
}

void add_hotelling(SampleProgram& b, const ParentModel& parent, Index n, const std::vector<Shift>& shifts) {
  Operand mean = b.tested_mean();
  const Operand factor = b.tested_factor();
  const Operand inverse = b.invert(factor);
  const Operand condition = b.condition(factor, inverse);
  b.output(0, condition);

  if (!shifts.empty()) {
    std::vector<double> rows(mean.cols);
    for (const Shift& shift : shifts) rows.insert(rows.end(), shift.tested.begin(), shift.tested.end());
    mean = b.combine(1, mean, b.constant({rows.data(), std::ssize(shifts) + 1, mean.cols}));
  }
  const Operand forms = b.by_rows(Operation::squares, b.product_rows(mean, inverse));
  b.output(0, b.screen(forms, condition, singular_condition(parent, n), std::numeric_limits<double>::quiet_NaN()));
}

Program outcome_program(const ParentModel& parent, Index n, const std::vector<Shift>& shifts) {
  const NormalModel& moments = *parent.moments;
  const double per_unit = 1 / error_unit(parent);
  SampleProgram b(parent, n);

  const Operand error = b.combine(per_unit, b.centred_mean());
  b.output(0, b.by_rows(Operation::squares, error));
  const Operand minus_truth = b.constant(moments.covariance(), Shape::lower_triangular, -per_unit * per_unit);
  b.output(0,
           b.total(Operation::symmetric_squares, b.combine(per_unit * per_unit, b.sample_covariance(), minus_truth)));

  b.output(0, b.by_rows(Operation::norm, b.whitened_mean()));
  std::vector<double> pick(moments.dim());
  pick[parent.first_varying] = moments.inverse_sd[parent.first_varying] / per_unit;
  b.output(0, b.product_rows(error, b.constant(pick)));

  if (n > moments.rank) add_hotelling(b, parent, n, shifts);
  return std::move(b).finish();
}

}  // namespace

double error_unit(const ParentModel& parent) {
  const Vector<double>& sd = parent.moments->sd;
  return std::ldexp(1.0, std::max(std::ilogb(*std::max_element(sd.data(), sd.data() + sd.size())), -510));
}

Outcomes::Outcomes(const ParentOnDevice& parent, Index n, const std::vector<Shift>& shifts)
    : replicates_(parent, n, outcome_program(*parent.model, n, shifts)),
      columns_(n > parent.model->moments->rank ? outcome::hotelling + 1 + std::ssize(shifts) : outcome::condition) {}

void Outcomes::compute(Position where, MatrixView<double> out) const {
  replicates_.for_each_piece(where, out.rows(), {}, [&](const Replicates::Piece& piece) {
    piece.run(out.rows(piece.first, piece.first + piece.count));
  });
}

}  // namespace mvnsim
