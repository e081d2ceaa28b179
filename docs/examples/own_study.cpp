// A parent and a statistic of your own: how far the largest eigenvalue of S overshoots the true one, which is 1, when
// one observation in ten is three times as spread out as the others. Built with nvcc, both functors run on the card.
#include <cmath>
#include <cstdio>
#include <mvnsim/mvnsim.hpp>

using mvnsim::MatrixView;
using mvnsim::VectorView;

/// From three standard normals to one observation with the covariance I.
struct Contaminated {
  MVNSIM_INLINE void operator()(VectorView<const double> z, VectorView<double> x) const {
    const double scale = (z[2] > 1.2815515655446004 ? 3 : 1) / std::sqrt(1.8);
    x[0] = scale * z[0];
    x[1] = scale * z[1];
  }
};

struct LargestRoot {
  MVNSIM_INLINE void operator()(VectorView<const double> /*mean*/, MatrixView<const double> s,
                                VectorView<double> out) const {
    out[0] = (s(0, 0) + s(1, 1)) / 2 + std::hypot((s(0, 0) - s(1, 1)) / 2, s(0, 1));
  }
};

int main() try {
  const mvnsim::Normal<double> moments({0, 0}, mvnsim::Matrix<double>{{1, 0}, {0, 1}}, mvnsim::Device::best());
  const mvnsim::Parent<double> parent(moments, {.count = 3, .observe = mvnsim::by_row(Contaminated{})});
  const mvnsim::Statistic statistic = mvnsim::make_statistic(2, 1, LargestRoot{});

  for (const int n : {10, 100}) {
    const mvnsim::Estimate found = mvnsim::expect_statistic(parent, n, 100'000, {.seed = 7}, statistic).values[0];
    std::printf("n = %3d: %.4f +- %.4f\n", n, found.value, found.se);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
