// Jobs of any size in bounded memory. On a GPU, one chunk is computed and copied while the caller handles another.
// Callbacks run in order on the calling thread, and their views, in host memory, last only for the call.
#pragma once

#include <functional>
#include <type_traits>

#include "mvnsim/config.hpp"
#include "mvnsim/moments.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/view.hpp"
#include "mvnsim/wishart.hpp"

namespace mvnsim {

struct ChunkOptions {
  Index rows = 0;            ///< Rows a chunk; zero lets the device choose. Results do not depend on it.
  double point_epsilon = 0;  ///< As in DensityOptions.
};

template <class Real>
struct ChunkCallbacks {
  /// Receives draws, and the place of their first row.
  using Draws = std::function<void(MatrixView<const Real> draws, Position where)>;
  /// Fills the first rows of `space` and returns how many. Zero ends the job.
  using Points = std::function<Index(MatrixView<Real> space)>;
  /// Receives points again, with their log-densities.
  using Densities = std::function<void(MatrixView<const Real> points, VectorView<const Real> values)>;
  /// Sees draws where they are, on the distribution's device and default stream.
  using Observer = std::function<void(MatrixView<const Real> draws, Position where)>;
};

/// Hands over the rows that normal.sample(n, where) would return.
template <class Real>
MVNSIM_API void sample_chunks(const Normal<Real>& normal, Index n, Position where,
                              const typename ChunkCallbacks<Real>::Draws& receive, ChunkOptions options = {});

/// Hands over the rows that wishart.sample(n, where) would return, or sample_factors().
template <class Real>
MVNSIM_API void sample_chunks(const WishartFamily<Real>& wishart, Index n, Position where,
                              const typename ChunkCallbacks<Real>::Draws& receive, ChunkOptions options = {},
                              bool as_factors = false);

/// Evaluates normal.logpdf() on all that `read` supplies.
template <class Real>
MVNSIM_API void logpdf_chunks(const Normal<Real>& normal, const typename ChunkCallbacks<Real>::Points& read,
                              const typename ChunkCallbacks<Real>::Densities& receive, ChunkOptions options = {});

/// Hands over the same rows on the distribution's device.
template <class Real>
MVNSIM_API void observe_chunks(const Normal<Real>& normal, Index n, Position where,
                               const typename ChunkCallbacks<Real>::Observer& observe, ChunkOptions options = {});

/// Equals moments(normal.sample(n, where)) bit for bit. The draws never leave the device.
template <class Real>
MVNSIM_API Moments sample_moments(const Normal<Real>& normal, Index n, Position where,
                                  const typename ChunkCallbacks<Real>::Observer& observe = {},
                                  ChunkOptions options = {});

}  // namespace mvnsim
