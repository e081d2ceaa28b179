// The three ways to apply a factor on a card. Arguments are those of Kernels::make_factor; the card must be current.
#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "kernels/cuda/card.hpp"

namespace mvnsim::cuda {

/// Each row in one thread's registers. Takes a triangular matrix of up to tuning::rows_max_dim.
template <class Real>
std::unique_ptr<Factor<Real>> make_row_factor(const Card& card, MatrixView<const double> matrix,
                                              VectorView<const double> mean);

/// A tile of rows for each warp, in shared memory beside the factor. Returns null if they do not fit.
/// `tensor_cores` matters in float64 only.
template <class Real>
std::unique_ptr<Factor<Real>> make_tile_factor(const Card& card, MatrixView<const double> matrix, Shape shape,
                                               VectorView<const double> mean, bool tensor_cores);

/// Whether the tensor-core kernel multiplies a test matrix correctly on this card.
bool tensor_cores_work(const Card& card);

/// cuBLAS, for any size.
template <class Real>
std::unique_ptr<Factor<Real>> make_gemm_factor(const Card& card, MatrixView<const double> matrix, Shape shape,
                                               VectorView<const double> mean);

/// As Kernels::make_transform, also with cuBLAS.
template <class Real>
std::unique_ptr<Transform<Real>> make_gemm_transform(const Card& card, MatrixView<const double> matrix,
                                                     VectorView<const double> centre, VectorView<const double> offset);

}  // namespace mvnsim::cuda
