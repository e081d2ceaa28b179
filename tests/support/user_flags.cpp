#include "tests/support/user_flags.hpp"

#include "mvnsim/normal_view.hpp"
#include "mvnsim/random/normals.hpp"

#ifndef __FAST_MATH__
#error "this file tests nothing without -Ofast"
#endif

namespace mvnsim::test {

void normals_under_fast_math(float* out, int rows, int cols, std::uint64_t seed) {
  for (Index i = 0; i < rows; ++i) random::row_normals(out + i * cols, cols, seed, i);
}

void normals_under_fast_math(double* out, int rows, int cols, std::uint64_t seed) {
  for (Index i = 0; i < rows; ++i) random::row_normals(out + i * cols, cols, seed, i);
}

template <class Real>
void view_under_fast_math(const Normal<Real>& normal, std::uint64_t seed, MatrixView<Real> points,
                          VectorView<Real> densities) {
  using Lane = random::ScalarLane<Real>;
  const NormalView<Real, 5> view(normal);
  for (Index i = 0; i < points.rows(); ++i) {
    Point<Real, 5> x = view.draw(seed, i);
    if (i == 0)
      x[0] = x[1] =
          Lane::as_real(static_cast<typename Lane::Bits>(sizeof(Real) == 8 ? 0x7FF0000000000000U : 0x7F800000U));
    for (int j = 0; j < 5; ++j) points(i, j) = x[j];
    densities[i] = view.logpdf(x);
  }
}

template void view_under_fast_math(const Normal<float>&, std::uint64_t, MatrixView<float>, VectorView<float>);
template void view_under_fast_math(const Normal<double>&, std::uint64_t, MatrixView<double>, VectorView<double>);

}  // namespace mvnsim::test
