// The cuBLAS calls that exist in both precisions. Matrices are column-major.
#pragma once

#include <cublas_v2.h>

#include <cstdlib>
#include <string_view>

#include "mvnsim/error.hpp"

namespace mvnsim::cuda {

inline void refuse_forced_tf32() {
  const char* const setting = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (setting != nullptr && std::string_view(setting) == "1") {
    throw InvalidArgument("NVIDIA_TF32_OVERRIDE=1 would make cuBLAS round float32 to 10 bits; unset it");
  }
}

/// C = Aᵀ·B, for matrices that share one leading dimension.
inline cublasStatus_t gemm(cublasHandle_t handle, int m, int n, int k, const float* a, const float* b, int ld,
                           float* c) {
  const float one = 1;
  const float zero = 0;
  return cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, a, ld, b, ld, &zero, c, ld);
}

inline cublasStatus_t gemm(cublasHandle_t handle, int m, int n, int k, const double* a, const double* b, int ld,
                           double* c) {
  const double one = 1;
  const double zero = 0;
  return cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, a, ld, b, ld, &zero, c, ld);
}

/// Matrices at equal distances; with a stride of zero, one matrix that serves the whole batch.
template <class T>
struct Strided {
  T* data;
  int ld;
  long long stride;
};

/// C = op(A)·B
template <class T>
cublasStatus_t gemm_batched(cublasHandle_t handle, cublasOperation_t op, int m, int n, int k, Strided<const T> a,
                            Strided<const T> b, Strided<T> c, int batch) {
  const T one = 1;
  const T zero = 0;
  const auto call = [&](auto* function) {
    return function(handle, op, CUBLAS_OP_N, m, n, k, &one, a.data, a.ld, a.stride, b.data, b.ld, b.stride, &zero,
                    c.data, c.ld, c.stride, batch);
  };
  if constexpr (sizeof(T) == 4) {
    return call(cublasSgemmStridedBatched);
  } else {
    return call(cublasDgemmStridedBatched);
  }
}

/// Replaces each square B by U⁻¹·B. The lists of pointers are in device memory.
template <class T>
cublasStatus_t solve_upper_batched(cublasHandle_t handle, int n, const T* const* u, int ldu, T* const* b, int ldb,
                                   int batch) {
  const T one = 1;
  const auto call = [&](auto* function) {
    return function(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n, &one, u,
                    ldu, b, ldb, batch);
  };
  if constexpr (sizeof(T) == 4) {
    return call(cublasStrsmBatched);
  } else {
    return call(cublasDtrsmBatched);
  }
}

}  // namespace mvnsim::cuda
