// Wishart matrices and the statistics of samples, by their definitions in long double. Each function takes host memory
// and returns an error as Distribution's do; the Distribution is the scale, or the parent's mean and covariance.
#pragma once

#include <string>

#include "host/check/reference.hpp"

namespace mvnsim::reference {

struct WishartCase {
  const Distribution& scale;
  double df;
  bool inverse;

  template <class Real>
  [[nodiscard]] double draw_error(MatrixView<const Real> draws, Position where) const;
  template <class Real>
  [[nodiscard]] double logpdf_error(MatrixView<const Real> matrices, VectorView<const Real> values) const;
};

/// The law "normal" stands for the exact law of the statistics.
struct SampleCase {
  const Distribution& moments;
  std::string law;
  Index n;

  template <class Real>
  [[nodiscard]] double statistics_error(MatrixView<const Real> means, MatrixView<const Real> covariances,
                                        Position where) const;
  /// Of the four estimates, from a study of a Parent<Real> at the level 0.05 with n above the dimension.
  template <class Real>
  [[nodiscard]] double clt_error(const CltSize& found, Index replicates, std::uint64_t seed) const;
};

}  // namespace mvnsim::reference
