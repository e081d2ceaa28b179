// The CUDA back end, and the one symbol that its module exports.
#include "kernels/backend.hpp"

#include <cstdlib>
#include <string>
#include <variant>

#include "kernels/common/integration_maps.hpp"
#include "kernels/common/row_maps.hpp"
#include "kernels/cuda/executable.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/moments.hpp"
#include "kernels/cuda/paths.hpp"
#include "kernels/cuda/probes.hpp"
#include "kernels/cuda/samples.hpp"
#include "kernels/cuda/solvers.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::cuda {
namespace {

#ifdef MVNSIM_EMULATED
constexpr bool emulated = true;
#else
constexpr bool emulated = false;
#endif

/// A functor of lane_maps.hpp as a plain one. Adjacent threads take adjacent places, so their loads coalesce.
template <class Functor>
struct ThreadPerPlace {
  Functor functor;
  Index begin;
  Index end;

  [[nodiscard]] MVNSIM_INLINE Index count() const { return end - begin; }
  MVNSIM_DEVICE void operator()(Index i) const {
    functor.template run<OneLane<double>>((begin + i) / functor.width(), (begin + i) % functor.width());
  }
};

enum class Path { rows, tiles, tiles_fma, cublas };

/// The first path to try. $MVNSIM_CUDA_PATH can name a more general one, to test or time it.
Path first_path() {
  const char* const setting = std::getenv("MVNSIM_CUDA_PATH");
  const std::string name = setting != nullptr ? setting : "";
  if (name.empty() || name == "rows") return Path::rows;
  if (name == "tiles") return Path::tiles;
  if (name == "tiles-fma") return Path::tiles_fma;
  if (name == "cublas") return Path::cublas;
  throw InvalidArgument("MVNSIM_CUDA_PATH is '" + name + "', but must be rows, tiles, tiles-fma or cublas");
}

template <class Real>
class CudaKernels final : public Kernels<Real> {
 public:
  CudaKernels(const Card& card, bool tensor_cores) : card_(card), tensor_cores_(tensor_cores) {}

  [[nodiscard]] std::unique_ptr<Factor<Real>> make_factor(MatrixView<const double> matrix, Shape shape,
                                                          VectorView<const double> mean) const override {
    const CurrentCard current = card_.select();
    const Path path = first_path();
    if (path == Path::rows && shape == Shape::lower_triangular && matrix.cols() <= tuning::rows_max_dim) {
      return make_row_factor<Real>(card_, matrix, mean);
    }
    if (path == Path::rows ? matrix.cols() <= tuning::tiles_max_dim : path != Path::cublas) {
      auto factor = make_tile_factor<Real>(card_, matrix, shape, mean, tensor_cores_ && path != Path::tiles_fma);
      if (factor) return factor;
    }
    return make_gemm_factor<Real>(card_, matrix, shape, mean);
  }

  [[nodiscard]] std::unique_ptr<Transform<Real>> make_transform(MatrixView<const double> matrix,
                                                                VectorView<const double> centre,
                                                                VectorView<const double> offset) const override {
    const CurrentCard current = card_.select();
    return make_gemm_transform<Real>(card_, matrix, centre, offset);
  }

  [[nodiscard]] std::unique_ptr<Executable> compile(const Program& program) const override {
    const CurrentCard current = card_.select();
    return cuda::compile<Real>(card_, program, first_path() != Path::cublas);
  }

  [[nodiscard]] PartialMoments moments(MatrixView<const Real> rows, Stream stream) const override {
    const CurrentCard current = card_.select();
    return cuda::moments(card_, rows, tensor_cores_ && first_path() != Path::tiles_fma, stream);
  }

  void map(const AnyMap<Real>& any, Stream stream) const override {
    const CurrentCard current = card_.select();
    std::visit([&](const auto& passed) { launch_map(card_, *passed.functor, stream); }, any);
  }

 private:
  const Card& card_;
  bool tensor_cores_;
};

/// The data-centre cards, whose FP64 tensor cores are faster than their FMA units.
bool has_tensor_cores(const Card& card) {
  const int architecture = 10 * card.properties().major + card.properties().minor;
  return architecture == 80 || architecture == 90 || architecture == 100;
}

/// The test runs on every card, so one that cannot run our kernels is found out when it is opened.
bool use_tensor_cores(const Card& card) {
  const CurrentCard current = card.select();
  return tensor_cores_work(card) && has_tensor_cores(card);
}

DeviceInfo describe(const Card& card, bool tensor_cores) {
  const auto version = [](cudaError_t (*query)(int*)) {
    int number = 0;
    check(query(&number), "reading its version");
    return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
  };
  const cudaDeviceProp& properties = card.properties();
  std::string details = std::to_string(card.multiprocessors()) + " multiprocessors, CUDA runtime " +
                        version(cudaRuntimeGetVersion) + ", driver for CUDA " + version(cudaDriverGetVersion);
  if (has_tensor_cores(card) && !tensor_cores) details += ", FP64 tensor cores off: they failed the start-up check";
  return {emulated ? "cuda-emulated" : "cuda:" + std::to_string(card.ordinal()), properties.name,
          "sm_" + std::to_string(10 * properties.major + properties.minor), details, properties.totalGlobalMem};
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal)
      : card_(ordinal),
        tensor_cores_(use_tensor_cores(card_)),
        info_(describe(card_, tensor_cores_)),
        for_float_(card_, tensor_cores_),
        for_double_(card_, tensor_cores_) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] bool is_cpu() const override { return false; }

  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory) const override {
    const CurrentCard current = card_.select();
    if (memory == Memory::device) return card_.allocate(bytes);
    void* data = nullptr;
    check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable), "pinning " + std::to_string(bytes) + " bytes");
    return data;
  }

  void release(void* data, Memory memory) const noexcept override {
    if (memory == Memory::device) return FreeMemory{card_.ordinal()}(data);
    const CurrentCard current(card_.ordinal(), std::nothrow);
    cudaDeviceSynchronize();
    cudaFreeHost(data);
  }

  [[nodiscard]] void* allocate_scratch(std::size_t bytes, Stream stream) const override {
    const CurrentCard current = card_.select();
    return card_.scratch<std::byte>(static_cast<Index>(bytes), stream).release();
  }

  void release_scratch(void* data, Stream stream) const noexcept override {
    const CurrentCard current(card_.ordinal(), std::nothrow);
    FreeScratch{stream}(data);
  }

  void copy(const PitchedCopy& copy, Stream stream) const override {
    const CurrentCard current = card_.select();
    const std::size_t max_pitch = card_.properties().memPitch;
    if (copy.rows > 1 && copy.to_pitch <= max_pitch && copy.from_pitch <= max_pitch) {
      return check(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.row_bytes, copy.rows,
                                     cudaMemcpyDefault, native(stream)),
                   "copying an array");
    }
    for (std::size_t row = 0; row < copy.rows; ++row) {
      check(cudaMemcpyAsync(static_cast<char*>(copy.to) + row * copy.to_pitch,
                            static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.row_bytes,
                            cudaMemcpyDefault, native(stream)),
            "copying an array");
    }
  }

  [[nodiscard]] Stream create_stream() const override {
    const CurrentCard current = card_.select();
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return {stream};
  }

  void destroy_stream(Stream stream) const noexcept override {
    const CurrentCard current(card_.ordinal(), std::nothrow);
    cudaStreamSynchronize(native(stream));
    cudaStreamDestroy(native(stream));
  }

  void synchronize(Stream stream) const override {
    const CurrentCard current = card_.select();
    check(cudaStreamSynchronize(native(stream)), "running queued work");
  }

  [[nodiscard]] bool cholesky(MatrixView<double> matrix) const override {
    const CurrentCard current = card_.select();
    return cuda::cholesky(card_, matrix);
  }

  void invert_lower(MatrixView<double> matrix) const override {
    const CurrentCard current = card_.select();
    cuda::invert_lower(card_, matrix);
  }

  void eigen(MatrixView<double> matrix, VectorView<double> values, bool with_vectors) const override {
    const CurrentCard current = card_.select();
    cuda::eigen(card_, matrix, values, with_vectors);
  }

  void map_lanes(const AnyLaneMap& any, Index begin, Index end, Stream stream) const override {
    const CurrentCard current = card_.select();
    std::visit(
        [&]<class Functor>(Passed<Functor> passed) {
          launch_map(card_, ThreadPerPlace<Functor>{*passed.functor, begin, end}, stream);
        },
        any);
  }

  void variates(const Law& law, const Segments& segments, MatrixView<double> out, Stream stream) const override {
    const CurrentCard current = card_.select();
    cuda::variates(card_, law, segments, out, stream);
  }

  void sums(const Observations& observations, const Segments& segments, double* records, Stream stream) const override {
    const CurrentCard current = card_.select();
    cuda::sums(card_, observations, segments, records, tensor_cores_ && first_path() != Path::tiles_fma, stream);
  }

  void count(MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts,
             Stream stream) const override {
    const CurrentCard current = card_.select();
    cuda::count(card_, table, histograms, counts, stream);
  }

  /// The card is current, for the sake of a user's callback that launches a kernel.
  void for_each_task(Index tasks, Index /*work*/, const std::function<void(Index)>& run) const override {
    const CurrentCard current = card_.select();
    for (Index task = 0; task < tasks; ++task) run(task);
  }
  [[nodiscard]] int workers() const override { return 1; }
  [[nodiscard]] Index task_bytes() const override { return chunk_bytes(); }

  [[nodiscard]] std::unique_ptr<Probes> make_probes() const override { return cuda::make_probes(card_); }
  [[nodiscard]] double time(const std::function<void()>& work) const override { return cuda::time(card_, work); }

  [[nodiscard]] Index chunk_bytes() const override { return card_.multiprocessors() * tuning::chunk_bytes_per_sm; }
  [[nodiscard]] Index moment_block_rows(Index dim) const override { return cuda::moment_block_rows(dim); }

 private:
  [[nodiscard]] const Kernels<float>& float_kernels() const override { return for_float_; }
  [[nodiscard]] const Kernels<double>& double_kernels() const override { return for_double_; }

  Card card_;
  bool tensor_cores_;
  DeviceInfo info_;
  CudaKernels<float> for_float_;
  CudaKernels<double> for_double_;
};

int device_count() {
  int count = 0;  // A failing call leaves it unwritten.
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw DeviceUnavailable(std::string("CUDA reports: ") + cudaGetErrorString(status));
  if (count == 0) throw DeviceUnavailable("CUDA finds no card");
  return count;
}

std::unique_ptr<Backend> open(int ordinal) { return std::make_unique<CudaBackend>(ordinal); }

}  // namespace
}  // namespace mvnsim::cuda

extern "C" MVNSIM_API const mvnsim::CudaModule mvnsim_cuda_module{mvnsim::CudaModule::current_interface,
                                                                  mvnsim::cuda::device_count, mvnsim::cuda::open};
