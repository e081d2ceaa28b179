// Sums of columns, with the same bits on every back end however the rows are split.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "mvnsim/config.hpp"
#include "mvnsim/merge_tree.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

struct Sums {
  void merge(const Sums& next) {
    if (next.values.size() != values.size()) throw InvalidArgument("sums of different widths cannot be merged");
    std::transform(values.begin(), values.end(), next.values.begin(), values.begin(), std::plus<>());
  }

  std::vector<double> values;
};

/// Adds up rows in float64, where they are, as the blocks from `first_row` on. `with_squares` puts the sums of the
/// columns' squares after those of the columns.
template <class Real>
MVNSIM_API MergeTree<Sums> column_sums(MatrixView<const Real> rows, Index first_row, bool with_squares = false);

}  // namespace mvnsim
