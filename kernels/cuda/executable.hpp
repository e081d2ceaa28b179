// A program laid out for a card.
#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "kernels/cuda/card.hpp"

namespace mvnsim::cuda {

/// Takes the one fused kernel if `may_fuse` and the items fit in shared memory. The card must be current.
template <class Real>
std::unique_ptr<Executable> compile(const Card& card, const Program& program, bool may_fuse);

}  // namespace mvnsim::cuda
