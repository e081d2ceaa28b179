// Kernels::moments on a card, which must be current.
#pragma once

#include "kernels/common/partial_moments.hpp"
#include "kernels/cuda/card.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cuda {

template <class Real>
PartialMoments moments(const Card& card, MatrixView<const Real> rows, bool tensor_cores, Stream stream);

/// As Backend::moment_block_rows.
Index moment_block_rows(Index dim);

}  // namespace mvnsim::cuda
