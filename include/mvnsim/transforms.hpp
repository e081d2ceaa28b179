// Transformations that bring data nearer to normality.
#pragma once

#include <string_view>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/data.hpp"

namespace mvnsim {

/// A function for each column.
struct MVNSIM_API Transformation {
  enum class Kind {
    square_root,
    log,
    logit,     ///< ln(x/(1 - x))
    fisher_z,  ///< atanh x
    box_cox,   ///< ((x/scale)^λ - 1)/λ
  };

  /// Takes "sqrt", "log", "logit" or "fisher".
  static Transformation named(std::string_view name);

  /// Both views are in host memory, and may be the same. NaN stays NaN. Throws InvalidArgument at a value outside the
  /// domain; the message counts rows from `rows_before` + 1.
  void apply(MatrixView<const double> rows, MatrixView<double> out, const Labels& labels = {},
             Index rows_before = 0) const;

  /// Undoes apply(). A normal draw can fall outside the function's range. Such values become NaN, and it returns how
  /// many there were.
  Index invert(MatrixView<const double> rows, MatrixView<double> out) const;  // NOLINT(modernize-use-nodiscard)

  Kind kind = Kind::box_cox;
  std::vector<double> lambdas{};
  std::vector<double> scales{};
};

struct BoxCox {
  Index n = 0;  ///< The rows that were used.
  Index skipped_rows = 0;
  /// A scale is 1, unless x^λ would then overflow or vanish beside 1. There it is the column's geometric mean.
  Transformation transformation;
  Matrix<double> intervals;  ///< A row of two for each λ: its 95% profile-likelihood interval.
  /// A row of λ for each column, and the profile log-likelihood there, less its maximum.
  Matrix<double> profile_lambdas;
  Matrix<double> profile_logliks;
};

/// The λ that maximise the normal likelihood of each column alone or, if `joint`, of all together. It holds the rows in
/// memory. Every value must be positive.
MVNSIM_API BoxCox box_cox(const Data& data, bool joint = false);

}  // namespace mvnsim
