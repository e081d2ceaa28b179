// The observations that the statistical methods take.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// What messages call each column or variable, such as "column 'height'". Without them they give its number.
using Labels = std::vector<std::string>;

/// One observation a row, with NaN for a missing value. It refers to the caller's rows, and holds none.
///
/// The methods compute in float64, wait for their results, and return them in host memory. The CPU checks what a card
/// returns. All but fit() and a marginal box_cox() leave incomplete rows out, and count them as `skipped_rows`. They
/// throw InvalidArgument, naming the column, at an infinity, a constant column or too few rows.
struct Data {
  /// Rows that can be read once. `read` fills the first rows of contiguous host memory and returns how many; fewer than
  /// fit only at the end.
  struct Source {
    Index dim;
    std::function<Index(MatrixView<double> space)> read;
  };

  // NOLINTBEGIN(google-explicit-constructor)
  /// The work runs where the rows are, until `device` is changed.
  template <class T>
  Data(MatrixView<T> view) : rows(MatrixView<const T>(view)), device(view.device()) {}
  template <class T>
  Data(const Matrix<T>& matrix) : Data(matrix.view()) {}
  Data(Source source, Device on = {}) : rows(std::move(source)), device(on) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<MatrixView<const double>, MatrixView<const float>, Source> rows;
  Device device;
  Labels labels{};
};

}  // namespace mvnsim
