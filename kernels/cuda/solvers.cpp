// NVIDIA's libraries are column-major, so our row-major lower triangle L is their upper triangle Lᵀ.
#include "kernels/cuda/solvers.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "mvnsim/error.hpp"

namespace mvnsim::cuda {

namespace {

/// Runs one of cuSOLVER's 64-bit routines, waits for it, and returns its info, which is not negative.
/// size(handle, parameters, device bytes, host bytes) asks for the workspaces that solve() then gets.
template <class Size, class Solve>
int run_solver(const Card& card, const std::string& what, Size size, Solve solve) {
  const Stream stream = setup_stream();
  const auto solver = card.cusolver(stream);
  cusolverDnParams_t created = nullptr;
  check(cusolverDnCreateParams(&created), "preparing " + what);
  const Owner<cusolverDnParams_t, cusolverDnDestroyParams> parameters(created);

  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(size(solver.handle, parameters.get(), &device_bytes, &host_bytes), "preparing " + what);
  const auto device_workspace = card.scratch<std::byte>(std::max<Index>(static_cast<Index>(device_bytes), 1), stream);
  std::vector<std::byte> host_workspace(host_bytes);
  int info = 0;
  const auto device_info = card.upload(&info, 1);  // CUDA 12.0.0 can leave it unwritten on success.
  check(solve(solver.handle, parameters.get(), device_workspace.get(), device_bytes, host_workspace.data(), host_bytes,
              device_info.get()),
        "computing " + what);

  Card::copy_and_wait(&info, device_info.get(), sizeof info, stream);
  if (info < 0) throw DeviceError("cuSOLVER refused argument " + std::to_string(-info) + " of " + what);
  return info;
}

}  // namespace

bool cholesky(const Card& card, MatrixView<double> matrix) {
  const Index p = matrix.rows();
  const auto a = card.upload(matrix.data(), matrix.size());
  const auto call = [&](auto routine) {
    return [&, routine](auto handle, auto parameters, auto... workspaces) {
      return routine(handle, parameters, CUBLAS_FILL_MODE_UPPER, p, CUDA_R_64F, a.get(), p, CUDA_R_64F, workspaces...);
    };
  };
  if (run_solver(card, "the Cholesky factor", call(cusolverDnXpotrf_bufferSize), call(cusolverDnXpotrf)) > 0)
    return false;
  Card::copy_and_wait(matrix.data(), a.get(), matrix.size() * sizeof(double), setup_stream());
  for (Index i = 0; i < p; ++i) std::fill_n(&matrix(i, i) + 1, p - i - 1, 0.0);
  return true;
}

// The lower triangle makes the reduction start at the first variable, as the CPU's does.
void eigen(const Card& card, MatrixView<double> matrix, VectorView<double> values, bool with_vectors) {
  const Index p = matrix.rows();
  const auto a = card.upload(matrix.data(), matrix.size());
  const auto w = card.scratch<double>(p, setup_stream());
  const cusolverEigMode_t mode = with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const auto call = [&](auto routine) {
    return [&, routine](auto handle, auto parameters, auto... workspaces) {
      return routine(handle, parameters, mode, CUBLAS_FILL_MODE_LOWER, p, CUDA_R_64F, a.get(), p, CUDA_R_64F, w.get(),
                     CUDA_R_64F, workspaces...);
    };
  };
  if (run_solver(card, "the eigenvalues", call(cusolverDnXsyevd_bufferSize), call(cusolverDnXsyevd)) > 0) {
    throw DeviceError("cuSOLVER's eigenvalues did not converge");
  }
  Card::copy_and_wait(values.data(), w.get(), p * sizeof(double), setup_stream());
  if (with_vectors) Card::copy_and_wait(matrix.data(), a.get(), matrix.size() * sizeof(double), setup_stream());
}

void invert_lower(const Card& card, MatrixView<double> matrix) {
  const auto p = static_cast<int>(matrix.rows());
  const auto lower = card.upload(matrix.data(), matrix.size());
  std::fill_n(matrix.data(), matrix.size(), 0.0);
  for (int i = 0; i < p; ++i) matrix(i, i) = 1;
  const auto inverse = card.upload(matrix.data(), matrix.size());

  const double one = 1;
  const auto cublas = card.cublas(setup_stream());
  check(cublasDtrsm(cublas.handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, p, p,
                    &one, lower.get(), p, inverse.get(), p),
        "inverting the factor");
  Card::copy_and_wait(matrix.data(), inverse.get(), matrix.size() * sizeof(double), setup_stream());
}

}  // namespace mvnsim::cuda
