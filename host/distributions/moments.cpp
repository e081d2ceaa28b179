#include "mvnsim/moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/runtime/arguments.hpp"
#include "kernels/backend.hpp"
#include "kernels/common/merge_tree.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

template <class Real>
struct MomentState {
  [[nodiscard]] PartialMoments moments_of(MatrixView<const Real> rows) const {
    return device.backend().template kernels<Real>().moments(rows, stream);
  }

  /// Holds rows back until they complete a block, and returns how many it took.
  Index hold(MatrixView<const Real> rows) {
    const Index taken = std::min(rows.rows(), block_rows - held_rows);
    if (taken == 0) return 0;
    if (held.rows() == 0) held = Matrix<Real>(block_rows, dim, device);
    copy(rows.rows(0, taken), held.rows(held_rows, held_rows + taken), stream);
    held_rows += taken;
    if (held_rows == block_rows) {
      tree.push(moments_of(held.view()));
      held_rows = 0;
    }
    return taken;
  }

  Index dim;
  Device device;
  Stream stream;
  Index block_rows;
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
    const Index blocks = subtree_blocks(state.tree.end_block(), (rows.rows() - next) / state.block_rows);
    state.tree.push(state.moments_of(rows.rows(next, next + blocks * state.block_rows)), blocks);
    next += blocks * state.block_rows;
  }
  state.hold(rows.rows(next, rows.rows()));
}

template <class Real>
Moments MomentAccumulator<Real>::result() const {
  const MomentState<Real>& state = *state_;
  const Index p = state.dim;
  MergeTree<PartialMoments> tree = state.tree;
  if (state.held_rows > 0) tree.push(state.moments_of(state.held.rows(0, state.held_rows)));
  const PartialMoments total = tree.end_block() > 0 ? std::move(tree).total() : PartialMoments(p, 0);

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

template class MomentAccumulator<float>;
template class MomentAccumulator<double>;

}  // namespace mvnsim
