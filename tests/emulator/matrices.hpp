// What the stand-ins for NVIDIA's libraries share. Matrices are column-major.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "tests/emulator/faults.hpp"
#include "tests/emulator/memory.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace mvnsim::emulator {

template <class T>
void require_device_matrix(const T* data, std::int64_t rows, std::int64_t cols, std::int64_t ld) {
  if (!is_device_range(static_cast<const void*>(data), ((cols - 1) * ld + rows) * sizeof(T))) {
    fatal("a library was given a matrix that is not wholly in device memory");
  }
}

}  // namespace mvnsim::emulator
