#include "host/distributions/program_builder.hpp"

#include <algorithm>

#include "kernels/common/chi.hpp"

namespace mvnsim {
namespace {

std::uint32_t word_of(random::Purpose purpose, LinePart part) {
  return line_word(purpose, static_cast<std::uint32_t>(part), 0);
}

}  // namespace

Operand ProgramBuilder::make(Index rows, Index cols, bool lower) {
  program_.constants.emplace_back();
  return program_.operands.emplace_back(
      Operand{static_cast<int>(program_.operands.size()), static_cast<int>(rows), static_cast<int>(cols), lower});
}

Operand ProgramBuilder::add(const Step& step) { return program_.steps.emplace_back(step).out; }

Operand ProgramBuilder::constant(MatrixView<const double> matrix, Shape shape, double factor) {
  make(matrix.rows(), matrix.cols(), shape == Shape::lower_triangular);
  Operand& made = program_.operands.back();
  made.constant = true;
  for (int i = 0; i < made.rows; ++i) {
    for (int j = 0; j < made.length(i); ++j) program_.constants.back().push_back(factor * matrix(i, j));
  }
  return made;
}

Operand ProgramBuilder::constant(const std::vector<double>& row) {
  return constant(MatrixView<const double>(row.data(), 1, std::ssize(row)));
}

Operand ProgramBuilder::input(Index rows, Index cols, Shape shape) {
  return program_.input.emplace_back(Field{make(rows, cols, shape == Shape::lower_triangular)}).operand;
}

void ProgramBuilder::output(int which, Operand a, Form form) { program_.outputs[which].push_back({a, form}); }

Operand ProgramBuilder::normals(Index rows, Index cols, random::Purpose purpose, LinePart part) {
  return add({.operation = Operation::normals, .out = make(rows, cols, false), .word = word_of(purpose, part)});
}

Operand ProgramBuilder::bartlett(const std::vector<double>& df, random::Purpose purpose) {
  const Index p = std::ssize(df);
  const Index rank = std::ranges::count_if(df, [](double value) { return value > 0; });
  std::vector<double> table;
  bool any_lowered = false;
  for (Index i = 0; i < p; ++i) {
    const ChiConstants<double> chi = i < rank ? chi_constants(df[i]) : ChiConstants<double>{};
    table.insert(table.end(), {chi.d, chi.c, chi.lowering, df[i] <= 1 ? 0.0 : 1.0});
    any_lowered = any_lowered || chi.lowering < 0;
  }
  const auto exponentials = [&](Index count, LinePart part) {
    return add({.operation = Operation::exponentials, .out = make(1, count, false), .word = word_of(purpose, part)});
  };
  const Operand factor = add(
      {.operation = Operation::normals, .out = make(p, p, true), .word = word_of(purpose, LinePart::below_diagonal)});
  const Operand thresholds = exponentials(p, LinePart::thresholds);
  const Operand lowerings = any_lowered ? exponentials(2, LinePart::lowerings) : Operand{};
  return add({Operation::bartlett, factor, thresholds, lowerings, constant({table.data(), p, 4}),
              static_cast<double>(rank), word_of(purpose, LinePart::retries)});
}

Operand ProgramBuilder::product(Operand a, Operand b) {
  return add({Operation::product, make(a.rows, b.cols, a.lower && b.lower), a, b});
}

Operand ProgramBuilder::product_rows(Operand a, Operand b, Shape shape) {
  return add({Operation::product_rows, make(a.rows, b.rows, shape == Shape::lower_triangular), a, b});
}

Operand ProgramBuilder::cholesky(Operand a) { return add({Operation::cholesky, make(a.rows, a.rows, true), a}); }

Operand ProgramBuilder::invert(Operand a) { return add({Operation::invert, make(a.rows, a.rows, true), a}); }

Operand ProgramBuilder::combine(double factor, Operand a, Operand b) {
  return add({Operation::combine, make(std::max(a.rows, b.rows), a.cols, a.lower || b.lower), a, b, {}, factor});
}

Operand ProgramBuilder::covariance(Operand sums, Operand products, Index n, double noise) {
  const Operand limit = constant(std::vector{noise});
  return add({Operation::covariance, make(sums.cols, sums.cols, false), sums, products, limit, static_cast<double>(n)});
}

Operand ProgramBuilder::screen(Operand a, Operand test, double limit, double otherwise) {
  const Operand replacement = constant(std::vector{otherwise});
  return add({Operation::screen, make(1, a.cols, false), a, test, replacement, limit});
}

Operand ProgramBuilder::by_rows(Operation operation, Operand a, double parameter) {
  return add({operation, make(1, a.rows, false), a, {}, {}, parameter});
}

Operand ProgramBuilder::total(Operation operation, Operand a, double parameter) {
  const Operand parts = by_rows(operation, a, parameter);
  return a.rows == 1 ? parts : by_rows(Operation::sum, parts);
}

std::vector<double> descending_df(double df, Index count) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = df - static_cast<double>(i);
  return values;
}

}  // namespace mvnsim
