// A user's kernel on the header-only interface. test_build.py compares its PTX with and without --use_fast_math.
#include <mvnsim/normal_view.hpp>

template <class Real>
__global__ void user_kernel(mvnsim::NormalView<Real, 5> view, Real* out, std::uint64_t seed) {
  out[threadIdx.x] = view.logpdf(view.draw(seed, threadIdx.x));
}

template __global__ void user_kernel(mvnsim::NormalView<float, 5>, float*, std::uint64_t);
template __global__ void user_kernel(mvnsim::NormalView<double, 5>, double*, std::uint64_t);
