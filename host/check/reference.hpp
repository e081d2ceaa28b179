// A plain long-double implementation, which shares only Philox with the engine. `mvnsim check`, the benchmarks and the
// tests compare with it.
#pragma once

#include <cstdint>
#include <vector>

#include "mvnsim/mvnsim.hpp"

namespace mvnsim::reference {

struct StandardNormal {
  long double value;
  long double radius;
};

/// The uniform u that the stream makes of an integer of Real's size. In float32 it takes eight bits of the next.
template <class Real>
long double uniform(std::uint64_t bits, std::uint64_t next);

/// The pair that the stream's formulas give for two integers of Real's size.
template <class Real>
std::vector<StandardNormal> normal_pair(std::uint64_t first, std::uint64_t second);

template <class Real>
std::vector<StandardNormal> standard_normals(std::uint64_t seed, std::uint64_t row, Index p);

/// A full-rank normal distribution. Each *_error function takes host memory, and returns the largest error as a
/// fraction of what rounding in Real explains for a well-conditioned covariance. Up to 1 is right; a NaN gives
/// infinity.
class Distribution {
 public:
  Distribution(VectorView<const double> mean, MatrixView<const double> covariance);

  template <class Real>
  [[nodiscard]] double draw_error(MatrixView<const Real> draws, Position where) const;
  template <class Real>
  [[nodiscard]] double logpdf_error(MatrixView<const Real> points, VectorView<const Real> values) const;
  template <class Real>
  [[nodiscard]] double mahalanobis2_error(MatrixView<const Real> points, VectorView<const Real> values) const;

  [[nodiscard]] const std::vector<long double>& mean() const { return mean_; }
  /// The Cholesky factor, whose row i has i + 1 entries.
  [[nodiscard]] const std::vector<std::vector<long double>>& lower() const { return lower_; }

 private:
  template <class Real>
  double form_error(MatrixView<const Real> points, VectorView<const Real> values, long double scale,
                    long double offset) const;

  std::vector<long double> mean_;
  std::vector<std::vector<long double>> lower_;
};

template <class Real>
double moments_error(MatrixView<const Real> rows, const Moments& moments);

/// A dense, well-conditioned example in which every entry matters: unequal scales, and correlations of both signs that
/// do not fade with distance. Its mean is exact in float32.
struct Example {
  explicit Example(Index p);

  Vector<double> mean;
  Matrix<double> covariance;
};

}  // namespace mvnsim::reference
