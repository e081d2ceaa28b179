// Correlated noise inside another simulator's kernel: particles on a plane, kicked along a diagonal at every step. The
// same step() runs in a CUDA kernel, replayed from a graph, or without a card in a host loop, with the same bits.
#include <cstdint>
#include <cstdio>
#include <mvnsim/mvnsim.hpp>
#include <vector>

using Noise = mvnsim::NormalView<float, 2>;
constexpr std::uint64_t seed = 7;
constexpr int particles = 1 << 14;
constexpr int steps = 50;

/// Every kick has a row of the stream to itself, so nothing is stored between steps, and no order matters.
MVNSIM_INLINE void step(const Noise& noise, mvnsim::MatrixView<float> positions, int particle, int time) {
  const auto kick = noise.draw(seed, std::uint64_t{particles} * time + particle);
  positions(particle, 0) += kick[0];
  positions(particle, 1) += kick[1];
}

#ifdef __CUDACC__
__global__ void step_kernel(Noise noise, mvnsim::MatrixView<float> positions, int time) {
  step(noise, positions, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x), time);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw mvnsim::DeviceError(cudaGetErrorString(status));
}

/// The library's own calls go on the same stream, and into the same graph.
void simulate_on_card(const mvnsim::Normal<float>& kicks, mvnsim::MatrixView<float> positions) {
  const Noise noise(kicks);
  kicks.prepare();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  kicks.sample(positions, {.seed = seed}, {stream});
  for (int time = 1; time < steps; ++time) step_kernel<<<particles / 256, 256, 0, stream>>>(noise, positions, time);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphLaunch(executable, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
}
#endif

void simulate(const mvnsim::Normal<float>& kicks, mvnsim::MatrixView<float> positions) {
#ifdef __CUDACC__
  if (!kicks.device().is_cpu()) return simulate_on_card(kicks, positions);
#endif
  const Noise noise(kicks);
  kicks.sample(positions, {.seed = seed});
  for (int time = 1; time < steps; ++time) {
    for (int particle = 0; particle < particles; ++particle) step(noise, positions, particle, time);
  }
}

int main() try {
#ifdef __CUDACC__
  const mvnsim::Device device = mvnsim::Device::best();
#else
  const mvnsim::Device device = mvnsim::Device::cpu();
#endif
  const mvnsim::Normal<float> kicks({0, 0}, mvnsim::Matrix<double>{{0.02, 0.016}, {0.016, 0.02}}, device);
  mvnsim::Matrix<float> positions(particles, 2, device);
  simulate(kicks, positions.view());

  const mvnsim::Moments spread = mvnsim::moments(positions);
  std::printf("variance %.4f (expected 1), covariance %.4f (expected 0.8)\n", spread.cov(0, 0), spread.cov(0, 1));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
