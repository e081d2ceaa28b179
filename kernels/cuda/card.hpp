// One card: its limits, its memory, and the library handles that work on it.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <type_traits>

#include "kernels/cuda/status.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"

namespace mvnsim::cuda {

inline cudaStream_t native(Stream stream) { return static_cast<cudaStream_t>(stream.handle); }

/// For set-up work, which waits for its own results.
inline Stream setup_stream() { return {cudaStreamPerThread}; }

/// Makes a card the calling thread's current one, and restores the caller's choice afterwards. It restores the
/// context and not the device number, because cudaSetDevice(0) would start a context on a card that nobody uses.
class CurrentCard {
 public:
  explicit CurrentCard(int ordinal);
  /// For clean-up, where a failure cannot be reported.
  CurrentCard(int ordinal, std::nothrow_t) noexcept;
  CurrentCard(const CurrentCard&) = delete;
  CurrentCard& operator=(const CurrentCard&) = delete;
  ~CurrentCard();

 private:
  cudaError_t select(int ordinal) noexcept;

  CUcontext restore_ = nullptr;
};

struct FreeMemory {
  int ordinal;
  void operator()(void* data) const noexcept;
};
template <class T>
using DeviceArray = std::unique_ptr<T[], FreeMemory>;

struct FreeScratch {
  Stream stream;
  void operator()(void* data) const noexcept { cudaFreeAsync(data, native(stream)); }
};
/// Memory for the work queued on one stream while this object lives.
template <class T>
using Scratch = std::unique_ptr<T[], FreeScratch>;

template <auto Destroy>
struct DestroyWith {
  void operator()(auto* handle) const noexcept { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyWith<Destroy>>;

/// The use of a library handle on one stream, by one thread at a time.
template <class Handle>
struct Lease {
  std::unique_lock<std::mutex> lock;
  Handle handle;
  Scratch<std::byte> workspace;
};

/// Functions need the card to be current; select() makes it so.
class Card {
 public:
  explicit Card(int ordinal);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  [[nodiscard]] Index multiprocessors() const { return properties_.multiProcessorCount; }
  [[nodiscard]] CurrentCard select() const { return CurrentCard(ordinal_); }

  [[nodiscard]] void* allocate(std::size_t bytes) const;

  /// Waits until the copy is complete.
  template <class T>
  [[nodiscard]] DeviceArray<T> upload(const T* values, Index count) const {
    DeviceArray<T> array(static_cast<T*>(allocate(count * sizeof(T))), {ordinal_});
    copy_and_wait(array.get(), values, count * sizeof(T), setup_stream());
    return array;
  }
  static void copy_and_wait(void* to, const void* from, std::size_t bytes, Stream stream);

  /// From a pool that keeps what is returned, so that repeated calls neither allocate nor synchronise.
  template <class T>
  [[nodiscard]] Scratch<T> scratch(Index count, Stream stream) const {
    void* data = nullptr;
    check(cudaMallocFromPoolAsync(&data, count * sizeof(T), pool_.get(), native(stream)), "allocating a workspace");
    return Scratch<T>(static_cast<T*>(data), {stream});
  }

  [[nodiscard]] Lease<cublasHandle_t> cublas(Stream stream) const;
  [[nodiscard]] Lease<cusolverDnHandle_t> cusolver(Stream stream) const;
  /// Creates both handles now, which a stream capture would not allow later.
  void start_libraries() const {
    [[maybe_unused]] const auto blas = cublas(setup_stream());
    [[maybe_unused]] const auto solver = cusolver(setup_stream());
  }

 private:
  int ordinal_;
  cudaDeviceProp properties_{};
  Owner<cudaMemPool_t, cudaMemPoolDestroy> pool_;

  // Created on first use, because that takes much longer than a small job.
  mutable std::mutex cublas_mutex_;
  mutable Owner<cublasHandle_t, cublasDestroy> cublas_;
  mutable std::mutex cusolver_mutex_;
  mutable Owner<cusolverDnHandle_t, cusolverDnDestroy> cusolver_;
};

}  // namespace mvnsim::cuda
