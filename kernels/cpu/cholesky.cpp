// Both work a block of columns at a time. Eigen, built for the baseline processor, factors the diagonal blocks; nearly
// all the arithmetic is in the products with earlier columns, which go through our own multiply.
#include "kernels/cpu/cholesky.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>

#include "kernels/cpu/factor.hpp"
#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/cpu/parallel.hpp"

namespace mvnsim::cpu {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Rows of a task.
constexpr Index strip_rows = 96;

/// The first block takes the remainder, so that every block with earlier columns is full.
Index block_end(Index begin, Index p) {
  const Index block = p <= tuning::small_cholesky_dim ? tuning::small_cholesky_block : tuning::cholesky_block;
  return begin > 0 ? begin + block : (p - 1) % block + 1;
}

MatrixView<double> view_of(RowMajor& matrix) { return {matrix.data(), matrix.rows(), matrix.cols()}; }

/// in·byᵀ, for a `by` of that many rows.
RowMajor multiply(MatrixView<const double> in, const PanelTransform<double>& by, Index rows) {
  RowMajor product(in.rows(), rows);
  by.apply(in, view_of(product), {});
  return product;
}

/// Calls run(first, count) on strips that cover rows [begin, end).
template <class Run>
void for_each_strip(Index begin, Index end, Index work_per_row, const Run& run) {
  const Index strips = ceil_div(end - begin, strip_rows);
  for_each_task(strips, threads_for(strips, strip_rows * work_per_row), [&](Index strip) {
    const Index first = begin + strip * strip_rows;
    run(first, std::min(strip_rows, end - first));
  });
}

/// Multiplies `columns` by the inverse of a lower triangle, whose rows are contiguous.
void substitute(const LaneKernels& kernels, MatrixView<const double> lower, MatrixView<double> columns) {
  const Index width = kernels.strip_width;
  const MatrixView<double> strip(scratch_for<double>(lower.rows() * width), lower.rows(), width);
  for (Index first = 0; first < columns.cols(); first += width) {
    const Index count = std::min(width, columns.cols() - first);
    for (Index i = 0; i < strip.rows(); ++i) {
      for (Index j = 0; j < width; ++j) strip(i, j) = j < count ? columns(i, first + j) : 0;
    }
    kernels.substitute(strip.data(), strip.rows(), lower.data(), lower.strides().row);
    for (Index i = 0; i < strip.rows(); ++i) {
      for (Index j = 0; j < count; ++j) columns(i, first + j) = strip(i, j);
    }
  }
}

}  // namespace

bool cholesky(const InstructionSet& isa, MatrixView<double> matrix) {
  const Index p = matrix.rows();
  Eigen::Map<RowMajor> a(matrix.data(), p, p);
  for (Index begin = 0; begin < p; begin = block_end(begin, p)) {
    const Index end = block_end(begin, p);
    const Index width = end - begin;
    if (begin > 0) {
      const PanelTransform<double> earlier(isa.for_double, matrix.rows(begin, end).cols(0, begin));
      for_each_strip(begin, p, width * begin, [&](Index first, Index count) {
        a.block(first, begin, count, width) -=
            multiply(matrix.rows(first, first + count).cols(0, begin), earlier, width);
      });
    }
    const Eigen::LLT<Eigen::MatrixXd> diagonal(a.block(begin, begin, width, width));
    if (diagonal.info() != Eigen::Success || !diagonal.matrixLLT().diagonal().allFinite()) return false;
    a.block(begin, begin, width, width) = diagonal.matrixL();
    a.block(begin, end, width, p - end).setZero();
    const MatrixView<double> block_column = matrix.cols(begin, end);
    for_each_strip(end, p, 2 * width * width, [&](Index first, Index count) {
      substitute(*isa.lanes, block_column.rows(begin, end), block_column.rows(first, first + count).transposed());
    });
  }
  return true;
}

// Solves L·W = I a block of rows at a time: W[J, :] = L[J, J]⁻¹·(I[J, :] - L[J, earlier]·W[earlier, :]).
void invert_lower(const InstructionSet& isa, MatrixView<double> matrix) {
  const Index p = matrix.rows();
  Eigen::Map<RowMajor> a(matrix.data(), p, p);
  for (Index begin = 0; begin < p; begin = block_end(begin, p)) {
    const Index width = block_end(begin, p) - begin;
    const MatrixView<double> block_row = matrix.rows(begin, begin + width);
    RowMajor diagonal = a.block(begin, begin, width, width);
    if (begin > 0) {
      RowMajor row_block = a.block(begin, 0, width, begin);
      for_each_strip(0, begin, width * begin, [&](Index first, Index count) {
        // Columns of W from `first` on are zero above that row.
        const PanelTransform<double> earlier(isa.for_double, view_of(row_block).cols(first, begin));
        const auto columns = matrix.rows(first, begin).cols(first, first + count).transposed();
        a.block(begin, first, width, count) = -multiply(columns, earlier, width).transpose();
        substitute(*isa.lanes, view_of(diagonal), block_row.cols(first, first + count));
      });
    }
    a.block(begin, begin, width, width).setIdentity();
    substitute(*isa.lanes, view_of(diagonal), block_row.cols(begin, begin + width));
  }
}

}  // namespace mvnsim::cpu
