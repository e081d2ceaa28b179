// Writes a Program. Each function adds steps, and returns the new operand that holds their result.
#pragma once

#include <utility>
#include <vector>

#include "kernels/backend.hpp"

namespace mvnsim {

/// The sequences that one use of the stream keeps on each line.
enum class LinePart : std::uint32_t { below_diagonal, thresholds, lowerings, retries, means };

class ProgramBuilder {
 public:
  /// These are in host memory.
  Operand constant(MatrixView<const double> matrix, Shape shape = Shape::dense, double factor = 1);
  Operand constant(const std::vector<double>& row);

  /// The next field of an item's input record.
  Operand input(Index rows, Index cols, Shape shape = Shape::dense);
  void output(int which, Operand a, Form form = Form::stored);

  Operand normals(Index rows, Index cols, random::Purpose purpose, LinePart part);
  /// A triangle of standard normals with χ variates of `df` on its diagonal. From the first df that is not positive
  /// on, the columns are zero. Neighbouring df differ by 1.
  Operand bartlett(const std::vector<double>& df, random::Purpose purpose);

  /// a·b and a·bᵀ, of which only one may be constant. `shape` lower_triangular computes only that part.
  Operand product(Operand a, Operand b);
  Operand product_rows(Operand a, Operand b, Shape shape = Shape::dense);
  /// The lower triangles of a·aᵀ and of by·a·byᵀ.
  Operand gram(Operand a) { return product_rows(a, a, Shape::lower_triangular); }
  Operand congruence(Operand by, Operand a) { return product_rows(product(by, a), by, Shape::lower_triangular); }

  Operand cholesky(Operand a);
  Operand invert(Operand a);

  /// factor·a + b
  Operand combine(double factor, Operand a, Operand b = {});
  /// As Operation::covariance, where `noise` is the relative rounding error of the sums.
  Operand covariance(Operand sums, Operand products, Index n, double noise);
  /// a where the number `test` is below `limit`, and elsewhere `otherwise`.
  Operand screen(Operand a, Operand test, double limit, double otherwise);

  /// One of the operations that sum rows, and the sum of its results.
  Operand by_rows(Operation operation, Operand a, double parameter = 0);
  Operand total(Operation operation, Operand a, double parameter = 0);
  Operand weighted_squares(Operand a, Operand b) {
    return add({Operation::weighted_squares, make(1, a.rows, false), a, b});
  }

  [[nodiscard]] Program finish() && { return std::move(program_); }

 private:
  Operand make(Index rows, Index cols, bool lower);
  Operand add(const Step& step);

  Program program_;
};

/// The degrees of freedom of a Wishart matrix's Bartlett factor: df, df - 1, and so on.
std::vector<double> descending_df(double df, Index count);

}  // namespace mvnsim
