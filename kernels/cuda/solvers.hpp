// cuSOLVER's Cholesky factor, triangular inverse and eigendecomposition, for matrices in host memory.
#pragma once

#include "kernels/cuda/card.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cuda {

bool cholesky(const Card& card, MatrixView<double> matrix);
void eigen(const Card& card, MatrixView<double> matrix, VectorView<double> values, bool with_vectors);
void invert_lower(const Card& card, MatrixView<double> matrix);

}  // namespace mvnsim::cuda
