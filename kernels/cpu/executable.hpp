// A program laid out for the CPU, and the threads that run it.
#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "kernels/cpu/tile_kernels.hpp"

namespace mvnsim::cpu {

template <class Real>
std::unique_ptr<Executable> compile(const TileKernels<Real>& kernels, Index unit_rows, const Program& program);

}  // namespace mvnsim::cpu
