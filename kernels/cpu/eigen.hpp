// The symmetric eigenproblem on the CPU. Its bits depend on neither the threads nor the vector width.
#pragma once

#include "kernels/cpu/lane_kernels.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cpu {

/// As Backend::eigen.
void eigen(const LaneKernels& kernels, MatrixView<double> matrix, VectorView<double> values, bool with_vectors);

}  // namespace mvnsim::cpu
