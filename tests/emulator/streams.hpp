// Streams, and the state that the stand-ins share. Queued work runs at the last moment that CUDA allows: when its own
// stream or the whole device is synchronised.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>

namespace mvnsim::emulator {

/// Every stand-in holds it throughout.
std::unique_lock<std::mutex> lock();

cudaStream_t create_stream();
bool is_stream(cudaStream_t stream);
bool is_idle(cudaStream_t stream);
void destroy_stream(cudaStream_t stream);

void enqueue(cudaStream_t stream, std::function<void()> work);
void drain(cudaStream_t stream);
void drain_all();

/// Ends the program during a capture, which `what` would invalidate.
void forbid_in_capture(const char* what);
/// Queues a release of memory. A graph's memory is released with the graph.
void enqueue_release(cudaStream_t stream, std::function<void()> release);

/// Streams, pools, pinned buffers and library handles that have not been destroyed.
long& live_handles();

}  // namespace mvnsim::emulator
