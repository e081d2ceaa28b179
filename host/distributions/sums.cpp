#include "mvnsim/sums.hpp"

#include "host/runtime/arguments.hpp"
#include "host/runtime/workspace.hpp"
#include "kernels/common/row_maps.hpp"
#include "mvnsim/array.hpp"

namespace mvnsim {
namespace {

/// Sums a power of two of rows into one.
template <class Real>
void sum_subtree(MatrixView<const Real> rows, MatrixView<double> out) {
  const Device device = rows.device();
  const auto sum_groups = [&](MatrixView<double> to) {
    device.backend().kernels<Real>().map(SumGroups<Real>{rows, to, device.is_cpu() ? 1 : rows.cols()}, {});
  };
  if (rows.rows() <= SumGroups<Real>::most) return sum_groups(out);
  const Workspace level(rows.rows() / SumGroups<Real>::most, out.cols(), device, {});
  sum_groups(level.view());
  sum_subtree<double>(level.view(), out);
}

}  // namespace

template <class Real>
MergeTree<Sums> column_sums(MatrixView<const Real> rows, Index first_row, bool with_squares) {
  require_valid("the array of rows", rows);
  if (first_row < 0 || rows.cols() == 0) throw InvalidArgument("sums need a column, and rows that count from zero");
  std::vector<Range> subtrees;
  for (Index done = 0; done < rows.rows(); done = subtrees.back().end) {
    subtrees.push_back({done, done + subtree_blocks(first_row + done, rows.rows() - done)});
  }
  const Index width = (with_squares ? 2 : 1) * rows.cols();
  const Workspace results(std::ssize(subtrees), width, rows.device(), {});
  for (Index i = 0; i < std::ssize(subtrees); ++i) {
    sum_subtree(rows.rows(subtrees[i].begin, subtrees[i].end), results.view().rows(i, i + 1));
  }
  const Matrix<double> found = to_host(results.view());
  MergeTree<Sums> tree;
  for (Index i = 0; i < found.rows(); ++i) {
    tree.insert({first_row + subtrees[i].begin, subtrees[i].size(), {{&found(i, 0), &found(i, 0) + width}}});
  }
  return tree;
}

template MergeTree<Sums> column_sums(MatrixView<const float>, Index, bool);
template MergeTree<Sums> column_sums(MatrixView<const double>, Index, bool);

}  // namespace mvnsim
