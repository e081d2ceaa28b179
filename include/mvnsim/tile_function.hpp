// How your own code enters the engine: one callback on a tile of rows, and adapters that build it from a functor.
#pragma once

#include <functional>
#include <string>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// Fills each row of `out` from the same row of `in`, and from nothing else. Both have packed rows, and are on the
/// job's device. The CPU calls it from several threads at once, on tiles that fit its caches. On a GPU it should queue
/// its work on `stream`. An exception ends the job and reaches its caller.
using TileFunction = std::function<void(MatrixView<const double> in, MatrixView<double> out, Stream stream)>;

/// Calls functor(VectorView<const double> in, VectorView<double> out) on each row, on the host. A card's tiles are
/// copied there and back, which is slow.
template <class Functor>
TileFunction by_row_on_host(const Functor& functor) {
  return [functor](MatrixView<const double> in, MatrixView<double> out, Stream stream) {
    const auto loop = [&](const MatrixView<const double>& from, const MatrixView<double>& to) {
      for (Index row = 0; row < from.rows(); ++row) {
        functor(VectorView<const double>(&from(row, 0), from.cols()), VectorView<double>(&to(row, 0), to.cols()));
      }
    };
    if (in.device().is_cpu()) return loop(in, out);
    const Matrix<double> given = to_host(in, stream);
    Matrix<double> made(out.rows(), out.cols());
    loop(given.view(), made.view());
    copy<double>(made, out, stream);
    out.device().synchronize(stream);
  };
}

#ifdef __CUDACC__
inline namespace with_kernel {

template <class Functor>
__global__ void by_row_kernel(Functor functor, MatrixView<const double> in, MatrixView<double> out) {
  const Index row = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= in.rows()) return;
  functor(VectorView<const double>(&in(row, 0), in.cols()), VectorView<double>(&out(row, 0), out.cols()));
}

/// Under nvcc the functor must be __host__ __device__, and a card's tile is one kernel.
template <class Functor>
TileFunction by_row(const Functor& functor) {
  return
      [functor, on_host = by_row_on_host(functor)](MatrixView<const double> in, MatrixView<double> out, Stream stream) {
        if (in.device().is_cpu()) return on_host(in, out, stream);
        constexpr unsigned threads = 128;
        const auto blocks = static_cast<unsigned>((in.rows() + threads - 1) / threads);
        by_row_kernel<<<blocks, threads, 0, static_cast<cudaStream_t>(stream.handle)>>>(functor, in, out);
        if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
          throw DeviceError(std::string("CUDA failed while launching your functor: ") + cudaGetErrorString(status));
        }
      };
}

}  // namespace with_kernel
#else

/// With any compiler but nvcc, this is by_row_on_host().
template <class Functor>
TileFunction by_row(const Functor& functor) {
  return by_row_on_host(functor);
}

#endif

}  // namespace mvnsim
