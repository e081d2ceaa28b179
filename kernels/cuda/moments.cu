#include "kernels/cuda/moments.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cuda/moment_kernels.hpp"
#include "mvnsim/merge_tree.hpp"

namespace mvnsim::cuda {
namespace {

template <class Real, int Blocks, bool Wide>
void launch_blocks(const Card& card, MatrixView<const Real> rows, double* records, bool tensor_cores, Stream stream) {
  const auto run = [&]<class Kernel>(const Kernel& kernel) {
    constexpr Index warps = Kernel::max_threads / warp_size;
    launch(
        card, kernel,
        {ceil_div(kernel.tasks(), warps), Kernel::max_threads, warps * Kernel::shared_values * Index{sizeof(double)}},
        stream);
  };
  const Index block_rows = moment_block_rows(rows.cols());
  if (tensor_cores) return run(BlockMoments<Real, Blocks, Wide, true>{rows, block_rows, records});
  run(BlockMoments<Real, Blocks, Wide, false>{rows, block_rows, records});
}

template <class Real>
PartialMoments subtree_moments(const Card& card, MatrixView<const Real> rows, bool tensor_cores, Stream stream) {
  const Index p = rows.cols();
  const Index size = moment_record_size(p);
  const Index blocks = ceil_div(rows.rows(), moment_block_rows(p));
  const auto records = card.scratch<double>((blocks + ceil_div(blocks, MergeLevels::fan)) * size, stream);
  double* from = records.get();
  double* to = from + blocks * size;

  const auto launcher = p <= 2 * Index{block_edge}   ? launch_blocks<Real, 2, false>
                        : p <= 4 * Index{block_edge} ? launch_blocks<Real, 4, false>
                                                     : launch_blocks<Real, 4, true>;
  launcher(card, rows, from, tensor_cores, stream);
  for (Index span = moment_block_rows(p); span < rows.rows(); span *= MergeLevels::fan) {
    launch_map(card, MergeLevels{from, to, p, span, rows.rows()}, stream);
    std::swap(from, to);
  }
  PartialMoments result(p, rows.rows());
  Card::copy_and_wait(result.record.data(), from, size * sizeof(double), stream);
  return result;
}

}  // namespace

Index moment_block_rows(Index dim) {
  if (dim > tuning::moment_narrow_dim) return tuning::moment_wide_block_rows;
  return std::max(floor_power_of_two(tuning::moment_block_values / dim), tuning::moment_block_min_rows);
}

template <class Real>
PartialMoments moments(const Card& card, MatrixView<const Real> rows, bool tensor_cores, Stream stream) {
  const Index record_bytes = moment_record_size(rows.cols()) * Index{sizeof(double)};
  const Index blocks = floor_power_of_two(card.multiprocessors() * tuning::moment_record_bytes_per_sm / record_bytes);
  const Index step = blocks * moment_block_rows(rows.cols());
  MergeTree<PartialMoments> tree;
  for (Index first = 0; first < rows.rows(); first += step) {
    const auto some = rows.rows(first, std::min(first + step, rows.rows()));
    tree.insert({first / step, 1, subtree_moments(card, some, tensor_cores, stream)});
  }
  return std::move(tree).total();
}

template PartialMoments moments(const Card&, MatrixView<const float>, bool, Stream);
template PartialMoments moments(const Card&, MatrixView<const double>, bool, Stream);

}  // namespace mvnsim::cuda
