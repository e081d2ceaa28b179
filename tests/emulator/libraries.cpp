// Plain-loop stand-ins for the cuBLAS and cuSOLVER calls that the back end makes. Matrices are column-major.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tests/emulator/faults.hpp"
#include "tests/emulator/matrices.hpp"
#include "tests/emulator/memory.hpp"
#include "tests/emulator/streams.hpp"

struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};

using namespace mvnsim::emulator;  // NOLINT(google-build-using-namespace)

namespace {

constexpr std::size_t solver_device_bytes = 768;
constexpr std::size_t solver_host_bytes = 40;

bool are_workspaces(const void* on_device, std::size_t device_bytes, const void* on_host, std::size_t host_bytes) {
  return device_bytes >= solver_device_bytes && host_bytes >= solver_host_bytes &&
         is_device_range(on_device, device_bytes) && !is_device_address(on_host);
}

template <class Handle>
bool create(const char* function, Handle** handle) {
  const auto held = lock();
  forbid_in_capture(function);
  if (planted_failure(function)) return false;
  *handle = new Handle;
  ++live_handles();
  return true;
}

template <class Handle>
void destroy(Handle* handle) {
  const auto held = lock();
  delete handle;
  --live_handles();
}

/// Copies op(A), which has `count` rows of k entries, row by row.
template <class T>
std::vector<T> rows_of(const T* a, std::int64_t ld, bool transposed, std::int64_t count, std::int64_t k) {
  std::vector<T> rows(count * k);
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t l = 0; l < k; ++l) rows[i * k + l] = transposed ? a[l + i * ld] : a[i + l * ld];
  }
  return rows;
}

struct Batch {
  int count = 1;
  long long stride_a = 0;
  long long stride_b = 0;
  long long stride_c = 0;
};

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                    const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc,
                    Batch batch = {}) {
  const auto held = lock();
  if (planted_failure("cublasGemm")) return CUBLAS_STATUS_EXECUTION_FAILED;
  if (*beta != 0) fatal("only beta = 0 is emulated");
  const bool a_transposed = op_a != CUBLAS_OP_N;
  const bool b_transposed = op_b != CUBLAS_OP_N;
  if (std::min({m, n, k, batch.count}) < 1 || lda < (a_transposed ? k : m) || ldb < (b_transposed ? n : k) || ldc < m) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (batch.count > 1 && batch.stride_c < (n - 1LL) * ldc + m) fatal("the results of a batch overlap");
  for (const long long item : {0, batch.count - 1}) {
    require_device_matrix(a + item * batch.stride_a, a_transposed ? k : m, a_transposed ? m : k, lda);
    require_device_matrix(b + item * batch.stride_b, b_transposed ? n : k, b_transposed ? k : n, ldb);
    require_device_matrix(c + item * batch.stride_c, m, n, ldc);
  }

  // Like the real library, this sums in an order that depends on the shape, the batch's size and the alignment.
  const auto multiply = [=, scale = *alpha](const T* left, const T* right, T* out) {
    const auto misalignment = (reinterpret_cast<std::uintptr_t>(right) | reinterpret_cast<std::uintptr_t>(out)) % 16;
    const int split = static_cast<int>((n + batch.count + misalignment) % 251 % k);
    const std::vector<T> a_rows = rows_of(left, lda, a_transposed, m, k);
    const std::vector<T> b_columns = rows_of(right, ldb, !b_transposed, n, k);
    for (std::int64_t j = 0; j < n; ++j) {
      for (std::int64_t i = 0; i < m; ++i) {
        constexpr int ways = 8;
        T sums[ways] = {};
        const T* const x = &a_rows[i * k];
        const T* const y = &b_columns[j * k];
        int l = split;
        for (; l + ways <= k; l += ways) {
          for (int w = 0; w < ways; ++w) sums[w] += x[l + w] * y[l + w];
        }
        for (; l < k; ++l) sums[0] += x[l] * y[l];
        for (l = 0; l < split; ++l) sums[1] += x[l] * y[l];
        for (int w = 1; w < ways; ++w) sums[0] += sums[w];
        out[i + j * ldc] = scale * sums[0];
      }
    }
  };
  enqueue(handle->stream, [=] {
    for (int i = 0; i < batch.count; ++i) {
      multiply(a + i * batch.stride_a, b + i * batch.stride_b, c + i * batch.stride_c);
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
void solve_upper(const T* a, std::int64_t lda, T* b, std::int64_t ldb, int m, int n) {
  require_device_matrix(a, m, m, lda);
  require_device_matrix(b, m, n, ldb);
  for (std::int64_t j = 0; j < n; ++j) {
    T* const x = b + j * ldb;
    for (std::int64_t i = m - 1; i >= 0; --i) {
      const T solved = x[i] /= a[i + i * lda];
      if (solved == 0) continue;
      for (std::int64_t k = 0; k < i; ++k) x[k] -= solved * a[k + i * lda];
    }
  }
}

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasOperation_t op;
  cublasDiagType_t diagonal;
};

/// Queues solve() if the arguments are valid.
template <class Solve>
cublasStatus_t trsm(cublasHandle_t handle, Triangle triangle, int m, int n, double alpha, int lda, int ldb,
                    Solve solve) {
  const auto held = lock();
  if (planted_failure("cublasTrsm")) return CUBLAS_STATUS_EXECUTION_FAILED;
  if (triangle.side != CUBLAS_SIDE_LEFT || triangle.fill != CUBLAS_FILL_MODE_UPPER || triangle.op != CUBLAS_OP_N ||
      triangle.diagonal != CUBLAS_DIAG_NON_UNIT || alpha != 1) {
    fatal("only U·X = B is emulated");
  }
  if (m < 1 || n < 1 || lda < m || ldb < m) return CUBLAS_STATUS_INVALID_VALUE;
  enqueue(handle->stream, solve);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t trsm_batched(cublasHandle_t handle, Triangle triangle, int m, int n, T alpha, const T* const* a, int lda,
                            T* const* b, int ldb, int count) {
  return trsm(handle, triangle, m, n, alpha, lda, ldb, [=] {
    require_device_matrix(a, count, 1, count);
    require_device_matrix(b, count, 1, count);
    for (int i = 0; i < count; ++i) solve_upper(a[i], lda, b[i], ldb, m, n);
  });
}

/// Returns LAPACK's info, and leaves the lower triangle alone. As is reported of the real one, it lets NaN through.
int factor_upper(double* a, std::int64_t n, std::int64_t ld) {
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = 0; i <= j; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < i; ++k) sum += a[k + i * ld] * a[k + j * ld];
      const double rest = a[i + j * ld] - sum;
      if (i == j && rest <= 0) return static_cast<int>(j + 1);
      a[i + j * ld] = i == j ? std::sqrt(rest) : rest / a[i + i * ld];
    }
  }
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return create("cublasCreate", handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  destroy(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* workspace, size_t bytes) {
  const auto held = lock();
  const bool valid = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0 && is_device_range(workspace, bytes);
  return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an unsupported value or parameter was passed to the function"
                                               : "the function failed to launch on the GPU";
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const float* alpha, const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const double* alpha, const double* a, int lda, const double* b, int ldb, const double* beta,
                           double* c, int ldc) {
  return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

cublasStatus_t cublasDtrsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,
                           cublasDiagType_t diagonal, int m, int n, const double* alpha, const double* a, int lda,
                           double* b, int ldb) {
  return trsm(handle, {side, fill, op, diagonal}, m, n, *alpha, lda, ldb, [=] { solve_upper(a, lda, b, ldb, m, n); });
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                         int n, int k, const float* alpha, const float* a, int lda, long long stride_a,
                                         const float* b, int ldb, long long stride_b, const float* beta, float* c,
                                         int ldc, long long stride_c, int count) {
  return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, {count, stride_a, stride_b, stride_c});
}

cublasStatus_t cublasStrsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                                  cublasOperation_t op, cublasDiagType_t diagonal, int m, int n, const float* alpha,
                                  const float* const a[], int lda, float* const b[], int ldb, int count) {
  return trsm_batched(handle, {side, fill, op, diagonal}, m, n, *alpha, a, lda, b, ldb, count);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                         int n, int k, const double* alpha, const double* a, int lda,
                                         long long stride_a, const double* b, int ldb, long long stride_b,
                                         const double* beta, double* c, int ldc, long long stride_c, int count) {
  return gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, {count, stride_a, stride_b, stride_c});
}

cublasStatus_t cublasDtrsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                                  cublasOperation_t op, cublasDiagType_t diagonal, int m, int n, const double* alpha,
                                  const double* const a[], int lda, double* const b[], int ldb, int count) {
  return trsm_batched(handle, {side, fill, op, diagonal}, m, n, *alpha, a, lda, b, ldb, count);
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create(__func__, handle) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  destroy(handle);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* parameters) {
  return create(__func__, parameters) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_ALLOC_FAILED;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) {
  destroy(parameters);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t /*handle*/, cusolverDnParams_t /*parameters*/,
                                             cublasFillMode_t /*fill*/, int64_t n, cudaDataType /*type*/,
                                             const void* /*a*/, int64_t lda, cudaDataType /*compute_type*/,
                                             size_t* device_bytes, size_t* host_bytes) {
  if (n < 0 || lda < n) return CUSOLVER_STATUS_INVALID_VALUE;
  *device_bytes = solver_device_bytes;
  *host_bytes = solver_host_bytes;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t /*parameters*/, cublasFillMode_t fill,
                                  int64_t n, cudaDataType type, void* a, int64_t lda, cudaDataType compute_type,
                                  void* device_workspace, size_t device_bytes, void* host_workspace, size_t host_bytes,
                                  int* info) {
  const auto held = lock();
  if (planted_failure(__func__)) return CUSOLVER_STATUS_INTERNAL_ERROR;
  if (fill != CUBLAS_FILL_MODE_UPPER || type != CUDA_R_64F || compute_type != CUDA_R_64F) {
    fatal("only the upper factor in float64 is emulated");
  }
  if (n < 1 || lda < n || !are_workspaces(device_workspace, device_bytes, host_workspace, host_bytes)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  require_device_matrix(static_cast<double*>(a), n, n, lda);
  require_device_matrix(info, 1, 1, 1);
  std::memset(host_workspace, 0, host_bytes);
  enqueue(handle->stream, [=] {
    std::memset(device_workspace, 0, device_bytes);
    *info = factor_upper(static_cast<double*>(a), n, lda);
    if (faults().other_rounding) *static_cast<double*>(a) *= 1 + 0x1p-50;
  });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                             cusolverEigMode_t /*mode*/, cublasFillMode_t fill, int64_t n,
                                             cudaDataType type, const void* a, int64_t lda, cudaDataType /*value_type*/,
                                             const void* /*w*/, cudaDataType compute_type, size_t* device_bytes,
                                             size_t* host_bytes) {
  return cusolverDnXpotrf_bufferSize(handle, parameters, fill, n, type, a, lda, compute_type, device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t /*parameters*/, cusolverEigMode_t mode,
                                  cublasFillMode_t fill, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType value_type, void* w, cudaDataType compute_type, void* device_workspace,
                                  size_t device_bytes, void* host_workspace, size_t host_bytes, int* info) {
  const auto held = lock();
  if (planted_failure(__func__)) return CUSOLVER_STATUS_INTERNAL_ERROR;
  if (fill != CUBLAS_FILL_MODE_LOWER || type != CUDA_R_64F || value_type != CUDA_R_64F || compute_type != CUDA_R_64F) {
    fatal("only the lower triangle in float64 is emulated");
  }
  if (n < 1 || lda < n || !are_workspaces(device_workspace, device_bytes, host_workspace, host_bytes)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  require_device_matrix(static_cast<double*>(a), n, n, lda);
  require_device_matrix(static_cast<double*>(w), n, 1, n);
  require_device_matrix(info, 1, 1, 1);
  enqueue(handle->stream, [=] {
    Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>> matrix(static_cast<double*>(a), n, n,
                                                                Eigen::OuterStride<>(lda));
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(matrix)};
    Eigen::Map<Eigen::VectorXd>(static_cast<double*>(w), n) = solver.eigenvalues();
    matrix = solver.eigenvectors();
    if (mode != CUSOLVER_EIG_MODE_VECTOR) matrix.fill(NAN);
    *info = solver.info() == Eigen::Success ? 0 : 1;
  });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, double* a[], int lda,
                                         int* info, int count) {
  const auto held = lock();
  if (planted_failure(__func__)) return CUSOLVER_STATUS_INTERNAL_ERROR;
  if (fill != CUBLAS_FILL_MODE_UPPER) fatal("only the upper factor is emulated");
  if (n < 1 || lda < n || count < 1) return CUSOLVER_STATUS_INVALID_VALUE;
  require_device_matrix(a, count, 1, count);
  require_device_matrix(info, count, 1, count);
  enqueue(handle->stream, [=] {
    for (int item = 0; item < count; ++item) {
      require_device_matrix(a[item], n, n, lda);
      info[item] = factor_upper(a[item], n, lda);
      // The real one uses the other triangle as its workspace.
      for (std::int64_t j = 0; j < n; ++j) std::fill(a[item] + j * lda + j + 1, a[item] + j * lda + n, NAN);
    }
  });
  return CUSOLVER_STATUS_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
