// Stand-ins for the CUDA runtime calls that the back end makes. The card has an H100's limits and two multiprocessors.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "tests/emulator/faults.hpp"
#include "tests/emulator/memory.hpp"
#include "tests/emulator/scheduler.hpp"
#include "tests/emulator/streams.hpp"

struct CUctx_st {};
struct CUmemPoolHandle_st {};
struct CUevent_st {
  std::optional<std::chrono::steady_clock::time_point> reached;
};

using namespace mvnsim::emulator;  // NOLINT(google-build-using-namespace)

namespace {

constexpr std::size_t default_shared_bytes = std::size_t{48} << 10;
constexpr std::size_t max_shared_bytes = std::size_t{227} << 10;
constexpr std::size_t max_pitch = 2147483647;
constexpr unsigned max_block_threads = 1024;
constexpr unsigned max_grid_blocks = 2147483647;

std::map<const void*, std::size_t> raised_shared_limits;
std::set<void*> pinned_buffers;

CUcontext& current_context() {
  thread_local CUcontext context = nullptr;
  return context;
}

std::size_t shared_limit(const void* kernel) {
  const auto raised = raised_shared_limits.find(kernel);
  return raised != raised_shared_limits.end() ? raised->second : default_shared_bytes;
}

cudaError_t allocate(const char* function, void** data, std::size_t bytes) {
  if (planted_failure(function)) return cudaErrorMemoryAllocation;
  *data = allocate_device(bytes);
  return *data != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                      cudaMemcpyKind kind, cudaStream_t stream) {
  if (kind != cudaMemcpyDefault) fatal("only cudaMemcpyDefault is emulated");
  if (!is_stream(stream)) return cudaErrorInvalidResourceHandle;
  const auto overruns = [&](const void* data, size_t pitch) {
    return data == nullptr || (is_device_address(data) && !is_device_range(data, (height - 1) * pitch + width));
  };
  if (overruns(to, to_pitch) || overruns(from, from_pitch)) return cudaErrorInvalidValue;
  const bool wrong = width * height == faults().wrong_copy_bytes && is_device_address(from) && !is_device_address(to);
  enqueue(stream, [=] {
    auto* const target = static_cast<unsigned char*>(to);
    for (size_t row = 0; row < height; ++row) {
      std::memcpy(target + row * to_pitch, static_cast<const unsigned char*>(from) + row * from_pitch, width);
    }
    if (wrong) target[3] ^= 1U;  // A double changes in its ninth digit.
  });
  return cudaSuccess;
}

}  // namespace

// The parameters are named in our own style, not as in NVIDIA's headers.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDeviceCount(int* count) {
  const auto held = lock();
  if (faults().absent) return cudaErrorNoDevice;
  *count = faults().has_busy_card ? 2 : 1;
  return cudaSuccess;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current_context();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_context() = context;
  return CUDA_SUCCESS;
}

cudaError_t cudaSetDevice(int device) {
  static CUctx_st primary;
  if (device != 0) return cudaErrorInvalidDevice;
  current_context() = &primary;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const auto held = lock();
  drain_all();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const auto held = lock();
  if (device != 0) return cudaErrorInvalidDevice;
  *properties = {};
  std::ranges::copy(std::string_view("Emulated device (not a GPU)"), properties->name);
  properties->major = 9;
  properties->multiProcessorCount = 2;
  properties->totalGlobalMem = faults().memory_bytes;
  properties->sharedMemPerBlock = default_shared_bytes;
  properties->sharedMemPerBlockOptin = max_shared_bytes;
  properties->memPitch = max_pitch;
  properties->memoryPoolsSupported = 1;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    default: return "unknown error";
  }
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  const auto held = lock();
  forbid_in_capture(__func__);
  return allocate(__func__, data, bytes);
}

cudaError_t cudaFree(void* data) {
  const auto held = lock();
  if (data != nullptr && !free_device(data)) fatal("cudaFree was given a pointer that is not an allocation");
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned /*flags*/) {
  const auto held = lock();
  if (planted_failure(__func__) || posix_memalign(data, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*data, 0xFF, bytes);
  pinned_buffers.insert(*data);
  ++live_handles();
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  const auto held = lock();
  if (pinned_buffers.erase(data) == 0) fatal("cudaFreeHost was given a pointer that is not a pinned buffer");
  std::free(data);
  --live_handles();
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* wanted) {
  const auto held = lock();
  if (planted_failure(__func__)) return cudaErrorMemoryAllocation;
  if (wanted->allocType != cudaMemAllocationTypePinned || wanted->location.type != cudaMemLocationTypeDevice ||
      wanted->location.id != 0) {
    return cudaErrorInvalidValue;
  }
  *pool = new CUmemPoolHandle_st;
  ++live_handles();
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/, void* value) {
  return pool != nullptr && value != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*keep*/) {
  return pool != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const auto held = lock();
  delete pool;
  --live_handles();
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  const auto held = lock();
  if (pool == nullptr || !is_stream(stream)) return cudaErrorInvalidValue;
  return allocate(__func__, data, bytes);
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  const auto held = lock();
  enqueue_release(stream, [data] {
    if (!free_device(data)) fatal("cudaFreeAsync was given a pointer that is not an allocation");
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  const auto held = lock();
  if (planted_failure(__func__)) return cudaErrorLaunchFailure;
  if (!is_stream(stream)) return cudaErrorInvalidResourceHandle;
  if (!is_device_range(data, bytes)) return cudaErrorInvalidValue;
  enqueue(stream, [=] { std::memset(data, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto held = lock();
  if (planted_failure(__func__)) return cudaErrorLaunchFailure;
  return copy_rows(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto held = lock();
  if (planted_failure(__func__)) return cudaErrorLaunchFailure;
  if (width > std::min(to_pitch, from_pitch) || std::max(to_pitch, from_pitch) > max_pitch) {
    return cudaErrorInvalidPitchValue;
  }
  return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  const auto held = lock();
  if (flags != cudaStreamNonBlocking) fatal("only non-blocking streams are emulated");
  if (planted_failure(__func__)) return cudaErrorMemoryAllocation;
  *stream = create_stream();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto held = lock();
  if (stream == nullptr || stream == cudaStreamPerThread || !is_stream(stream)) return cudaErrorInvalidResourceHandle;
  destroy_stream(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto held = lock();
  if (!is_stream(stream)) return cudaErrorInvalidResourceHandle;
  drain(stream);
  return planted_failure(__func__) ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  const auto held = lock();
  if (planted_failure(__func__)) return cudaErrorMemoryAllocation;
  *event = new CUevent_st;
  ++live_handles();
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto held = lock();
  drain_all();
  delete event;
  --live_handles();
  return cudaSuccess;
}

// An idle stream reaches an event at once, so host work between two events counts, as it does on a card.
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto held = lock();
  const bool idle = is_idle(stream);
  event->reached.reset();
  enqueue(stream, [event] { event->reached = std::chrono::steady_clock::now(); });
  if (idle) drain(stream);
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  if (!start->reached || !stop->reached) return cudaErrorNotReady;
  *milliseconds = std::chrono::duration<float, std::milli>(*stop->reached - *start->reached).count();
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  const auto held = lock();
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) fatal("that function attribute is not emulated");
  if (planted_failure(__func__) || value < 0 || static_cast<size_t>(value) > max_shared_bytes) {
    return cudaErrorInvalidValue;
  }
  raised_shared_limits[kernel] = value;
  return cudaSuccess;
}

// Fewer than a real card holds, so that small tests already take several turns of each kernel's loop.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  const auto held = lock();
  const bool fits = threads <= static_cast<const KernelEntry*>(kernel)->max_threads && shared <= shared_limit(kernel);
  *blocks = fits ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  const auto held = lock();
  const auto& kernel = *static_cast<const KernelEntry*>(function);
  if (current_context() == nullptr) fatal("a kernel was launched without selecting the card");
  if (planted_failure(__func__)) return cudaErrorLaunchFailure;
  if (!is_stream(stream)) return cudaErrorInvalidResourceHandle;
  if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1) fatal("only one-dimensional launches are emulated");
  if (grid.x == 0 || grid.x > max_grid_blocks || block.x == 0 || block.x > max_block_threads) {
    return cudaErrorInvalidConfiguration;
  }
  if (static_cast<int>(block.x) > kernel.max_threads || shared > shared_limit(function)) return cudaErrorInvalidValue;
  // For tools/kernel_report.py, since the disassembly shows neither of the two sizes.
  static const bool list_launches = std::getenv("MVNSIM_EMULATOR_LAUNCHES") != nullptr;
  if (list_launches) std::fprintf(stderr, "launch %s %u %zu\n", kernel.mangled_type, block.x, shared);
  const auto* const bytes = static_cast<const std::byte*>(arguments[0]);
  enqueue(stream, [&kernel, copy = std::vector(bytes, bytes + kernel.argument_bytes), grid, block, shared] {
    run_kernel(kernel, copy.data(), static_cast<int>(grid.x), static_cast<int>(block.x), shared);
  });
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
