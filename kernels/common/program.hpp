// A short program of matrix algebra that runs on each item of a batch: a Wishart matrix, or a replicate of a study.
// host/ writes the programs, steps.hpp has their arithmetic, and a back end decides where each item's numbers live.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "kernels/common/arithmetic.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// A matrix of which each item has its own, in its *cells*, or a constant that all share.
struct Operand {
  int id = -1;  ///< Negative for none.
  int rows = 0;
  int cols = 0;
  /// Square, and known only on and below its diagonal. A product takes it as triangular.
  bool lower = false;
  bool constant = false;

  // Set by lay_out(). A packed triangle is a staircase: rows 2a and 2a + 1 have pitch + growth·a cells.
  int offset = 0;
  int pitch = 0;
  int growth = 0;

  [[nodiscard]] MVNSIM_INLINE bool exists() const { return id >= 0; }
  [[nodiscard]] MVNSIM_INLINE int length(int i) const { return lower ? i + 1 : cols; }
  /// With the zeros after a triangle's diagonal, or with padding that holds anything.
  [[nodiscard]] MVNSIM_INLINE int stored_length(int i) const { return pitch + growth * (i / 2); }
  [[nodiscard]] MVNSIM_INLINE int row(int i) const {
    return offset + i * pitch + growth * (i / 2) * (i / 2 - 1 + i % 2);
  }
  [[nodiscard]] MVNSIM_INLINE int cells() const { return row(rows) - offset; }
};

enum class Operation {
  normals,       ///< Row i of out is the start of line i of `word`.
  exponentials,  ///< The same for -2 ln u.
  bartlett,      ///< Makes the normals in out a Bartlett factor; see steps.hpp.
  product,       ///< out = a·b
  product_rows,  ///< out = a·bᵀ
  cholesky,      ///< out·outᵀ = a. If there is no such factor, some diagonal entry is NaN or zero.
  invert,        ///< out = a⁻¹, both triangular
  combine,       ///< out = parameter·a + b, if there is a b. A single row of a serves every row.
  covariance,    ///< From the sums a and the sums of products b of `parameter` rows; see steps.hpp.
  screen,        ///< out = a where the single number b is below `parameter`, and elsewhere the single number c.
  // Entry i of the single row `out` sums row i of a:
  sum,
  squares,
  norm,               ///< The root of the squares.
  symmetric_squares,  ///< With each entry below the diagonal counted twice.
  weighted_squares,   ///< With the square in column j multiplied by b(j, j).
  log_diagonal,       ///< NaN unless the diagonal entry is positive and finite.
  asymmetry,          ///< Zero if row and column agree to √parameter; NaN if either has one; otherwise ∞.
};

/// Whether a step costs O(p³). A back end with its own code for those never gives one to run_step().
MVNSIM_INLINE constexpr bool is_cubic(Operation operation) {
  return operation == Operation::product || operation == Operation::product_rows || operation == Operation::cholesky ||
         operation == Operation::invert;
}

MVNSIM_INLINE constexpr bool makes_variates(Operation operation) {
  return operation == Operation::normals || operation == Operation::exponentials;
}

struct Step {
  Operation operation;
  Operand out{};
  Operand a{};
  Operand b{};
  Operand c{};
  double parameter = 0;
  std::uint32_t word = 0;  ///< The line_word() of the first line.
};

/// How an operand's entries follow each other in an item's record in memory.
enum class Form {
  stored,     ///< Row by row; of a triangle only the known entries.
  symmetric,  ///< A whole square, mirrored from the lower triangle.
  zeros,      ///< A whole square, with zeros above a triangle.
};

struct Field {
  Operand operand;
  Form form = Form::stored;
};

struct Program {
  static constexpr int max_outputs = 2;

  std::vector<Step> steps;
  std::vector<Operand> operands;               ///< By id.
  std::vector<std::vector<double>> constants;  ///< By id, row by row as Form::stored; empty for the others.
  std::vector<Field> input;                    ///< May be empty.
  std::vector<Field> outputs[max_outputs];     ///< The second may be empty.
};

/// One record a row, in float32 or float64 whatever the program computes in.
template <class Void>
struct Records {
  Records() = default;
  template <class T>
  MVNSIM_INLINE Records(MatrixView<T> view)  // NOLINT(google-explicit-constructor)
      : data(view.data()), strides(view.strides()), float32(sizeof(T) == 4) {}

  /// Calls use(view of `count` records from `first` on, in their own type).
  template <class Use>
  MVNSIM_INLINE void visit(Index first, Index count, Index size, Use use) const {
    using Narrow = std::conditional_t<std::is_const_v<Void>, const float, float>;
    using Wide = std::conditional_t<std::is_const_v<Void>, const double, double>;
    if (float32) {
      use(MatrixView<Narrow>(static_cast<Narrow*>(data) + first * strides.row, count, size, strides));
    } else {
      use(MatrixView<Wide>(static_cast<Wide*>(data) + first * strides.row, count, size, strides));
    }
  }

  Void* data = nullptr;
  Strides strides{};
  bool float32 = false;
};

/// Item i reads row where.first + i of the stream, and row i of the records.
struct ProgramRun {
  Index items;
  Position where{};
  Records<const void> input{};
  Records<void> outputs[Program::max_outputs]{};
};

}  // namespace mvnsim
