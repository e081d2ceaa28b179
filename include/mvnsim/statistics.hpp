// The mean x̄ and covariance S of many samples of n observations, without ever storing a sample.
//
// Replicate r is row r of the stream: a function of the seed and r alone. For a normal parent (x̄, S) comes from its
// exact law, at a cost that does not grow with n. S has the divisor n - 1, and is NaN if n is 1.
#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/estimate.hpp"
#include "mvnsim/parent.hpp"
#include "mvnsim/tile_function.hpp"

namespace mvnsim {

template <class Real>
struct SampleStatistics {
  Matrix<Real> means;        ///< A row of p for each replicate.
  Matrix<Real> covariances;  ///< A row of p² for each replicate.
};

/// Writes replicates [where.first, where.first + means.rows()), on the parent's device, and waits for them.
template <class Real>
MVNSIM_API void sample_statistics(const Parent<Real>& parent, Index n, MatrixView<Real> means,
                                  MatrixView<Real> covariances, Position where, Stream stream = {});

template <class Real>
MVNSIM_API SampleStatistics<Real> sample_statistics(const Parent<Real>& parent, Index n, Index replicates,
                                                    Position where);

template <class Real>
SampleStatistics<Real> sample_statistics(const Normal<Real>& normal, Index n, Index replicates, Position where) {
  return sample_statistics(Parent<Real>(normal), n, replicates, where);
}

/// Hands over the n observations of replicate `which.first`, in order and in chunks of host memory. Their mean and
/// covariance are those of sample_statistics(), to rounding. For the exact law they are drawn given those two.
template <class Real>
MVNSIM_API void replicate_data(const Parent<Real>& parent, Index n, Position which,
                               const std::function<void(MatrixView<const double> rows)>& receive);

/// Numbers of your own from each replicate.
struct Statistic {
  Index count = 1;
  TileFunction compute = {};  ///< From rows of x̄ followed by S, p + p² values, to rows of `count`.
};

#ifdef __CUDACC__
inline namespace with_kernel {
#endif

template <class Functor>
struct OfMeanAndCovariance {
  Functor functor;
  Index dim;

  MVNSIM_INLINE void operator()(VectorView<const double> in, VectorView<double> out) const {
    const MatrixView<const double> covariance(in.data() + dim, dim, dim);
#ifdef __CUDA_ARCH__
    on_card(in.slice(0, dim), covariance, out);
#else
    functor(in.slice(0, dim), covariance, out);
#endif
  }

#ifdef __CUDACC__
  /// It makes a functor that the card cannot run an error, and not an empty kernel.
  __device__ void on_card(VectorView<const double> mean, MatrixView<const double> covariance,
                          VectorView<double> out) const {
    functor(mean, covariance, out);
  }
#endif
};

/// From functor(VectorView<const double> mean, MatrixView<const double> covariance, VectorView<double> out), through
/// by_row().
template <class Functor>
Statistic make_statistic(Index dim, Index count, Functor functor) {
  return {count, by_row(OfMeanAndCovariance<Functor>{functor, dim})};
}

#ifdef __CUDACC__
}  // namespace with_kernel
#endif

struct Expectation {
  std::vector<Estimate> values;  ///< Over the replicates that did not fail.
  Index failed = 0;              ///< Replicates in which any of the numbers was NaN or infinite.
};

/// The mean of a statistic over replicates, in bounded memory. Its standard errors assume that it has a finite
/// variance.
template <class Real>
MVNSIM_API Expectation expect_statistic(const Parent<Real>& parent, Index n, Index replicates, Position where,
                                        const Statistic& statistic);

}  // namespace mvnsim
