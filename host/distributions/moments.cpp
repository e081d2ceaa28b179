#include "mvnsim/moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "host/runtime/arguments.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/merge_tree.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

template <class Real>
struct MomentState {
  [[nodiscard]] PartialMoments moments_of(MatrixView<const Real> rows) const {
    return device.backend().template kernels<Real>().moments(rows, stream);
  }

  void push(MatrixView<const Real> rows) {
    const Index blocks = rows.rows() / block_rows;
    tree.insert({next_block, blocks, moments_of(rows)});
    next_block += blocks;
  }

  /// With the rows that are held back.
  [[nodiscard]] MergeTree<PartialMoments> all() const {
    MergeTree<PartialMoments> copy = tree;
    if (held_rows > 0) copy.insert({next_block, 1, moments_of(held.rows(0, held_rows))});
    return copy;
  }

  /// Holds rows back until they complete a block, and returns how many it took.
  Index hold(MatrixView<const Real> rows) {
    const Index taken = std::min(rows.rows(), block_rows - held_rows);
    if (taken == 0) return 0;
    if (held.rows() == 0) held = Matrix<Real>(block_rows, dim, device);
    copy(rows.rows(0, taken), held.rows(held_rows, held_rows + taken), stream);
    held_rows += taken;
    if (held_rows == block_rows) {
      push(held.view());
      held_rows = 0;
    }
    return taken;
  }

  Index dim;
  Device device;
  Stream stream;
  Index block_rows;
  Index next_block = 0;
  MergeTree<PartialMoments> tree{};
  Matrix<Real> held{};
  Index held_rows = 0;
};

template <class Real>
MomentAccumulator<Real>::MomentAccumulator(Index dim, Device device, Stream stream) {
  if (dim < 1 || dim > max_dim) {
    throw InvalidArgument(fmt::format("moments need from 1 to {} columns, not {}", max_dim, dim));
  }
  state_ = std::make_unique<MomentState<Real>>(
      MomentState<Real>{dim, device, stream, device.backend().moment_block_rows(dim)});
}

template <class Real>
MomentAccumulator<Real>::MomentAccumulator(MomentAccumulator&&) noexcept = default;
template <class Real>
MomentAccumulator<Real>& MomentAccumulator<Real>::operator=(MomentAccumulator&&) noexcept = default;
template <class Real>
MomentAccumulator<Real>::~MomentAccumulator() = default;

template <class Real>
void MomentAccumulator<Real>::add(MatrixView<const Real> rows) {
  MomentState<Real>& state = *state_;
  require_input("the array of rows", rows, state.dim, state.device);
  Index next = state.held_rows > 0 ? state.hold(rows) : 0;
  while (rows.rows() - next >= state.block_rows) {
    const Index blocks = subtree_blocks(state.next_block, (rows.rows() - next) / state.block_rows);
    state.push(rows.rows(next, next + blocks * state.block_rows));
    next += blocks * state.block_rows;
  }
  state.hold(rows.rows(next, rows.rows()));
}

template <class Real>
Moments MomentAccumulator<Real>::result() const {
  const MomentState<Real>& state = *state_;
  const Index p = state.dim;
  MergeTree<PartialMoments> tree = state.all();
  const PartialMoments total = tree.nodes().empty() ? PartialMoments(p, 0) : std::move(tree).total();

  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  Moments result{total.rows, Vector<double>(p), Matrix<double>(p, p)};
  for (Index i = 0; i < p; ++i) {
    result.mean[i] = total.rows > 0 ? total.record[i] : nan;
    for (Index j = 0; j <= i; ++j) {
      result.cov(i, j) = result.cov(j, i) =
          total.rows > 1 ? total.record[scatter_index(p, i, j)] / static_cast<double>(total.rows - 1) : nan;
    }
  }
  return result;
}

template <class Real>
Range MomentAccumulator<Real>::take_share(Index rows, Index which, Index shares) {
  MomentState<Real>& state = *state_;
  if (rows < 0 || which < 0 || which >= shares || state.next_block > 0 || state.held_rows > 0) {
    throw InvalidArgument(
        fmt::format("only a new accumulator can take share {} of {} of {} rows", which, shares, rows));
  }
  const Index all_blocks = ceil_div(rows, state.block_rows);
  const Range blocks = Range{0, all_blocks}.part(which, shares);
  state.next_block = blocks.begin;
  const auto row_of = [&](Index block) { return block == all_blocks ? rows : block * state.block_rows; };
  return {row_of(blocks.begin), row_of(blocks.end)};
}

// Each subtree is its first block, its blocks, its rows and its record.
template <class Real>
std::vector<double> MomentAccumulator<Real>::partial() const {
  std::vector<double> values;
  const MergeTree<PartialMoments> tree = state_->all();
  for (const auto& node : tree.nodes()) {
    for (const Index number : {node.first, node.blocks, node.value.rows})
      values.push_back(std::bit_cast<double>(number));
    values.insert(values.end(), node.value.record.begin(), node.value.record.end());
  }
  return values;
}

template <class Real>
void MomentAccumulator<Real>::merge(std::span<const double> partial) {
  const std::size_t size = 3 + moment_record_size(state_->dim);
  if (partial.size() % size != 0) throw InvalidArgument("partial moments of another dimension cannot be merged");
  for (; !partial.empty(); partial = partial.subspan(size)) {
    PartialMoments value(state_->dim, std::bit_cast<Index>(partial[2]));
    std::ranges::copy(partial.subspan(3, size - 3), value.record.begin());
    state_->tree.insert({std::bit_cast<Index>(partial[0]), std::bit_cast<Index>(partial[1]), std::move(value)});
  }
}

template class MomentAccumulator<float>;
template class MomentAccumulator<double>;

}  // namespace mvnsim
