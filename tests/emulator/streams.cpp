#include "tests/emulator/streams.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "mvnsim/config.hpp"
#include "tests/emulator/faults.hpp"
#include "tests/emulator/memory.hpp"

struct CUstream_st {};

namespace mvnsim::emulator {
namespace {

using Queue = std::vector<std::function<void()>>;

std::map<cudaStream_t, Queue>& queues() {
  static auto* const all = new std::map<cudaStream_t, Queue>{{nullptr, {}}, {cudaStreamPerThread, {}}};
  return *all;
}

struct Capture {
  cudaStream_t stream;
  Queue releases;
};
Capture* capture = nullptr;

}  // namespace

void forbid_in_capture(const char* what) {
  if (capture != nullptr) fatal((std::string(what) + " during a capture").c_str());
}

void enqueue_release(cudaStream_t stream, std::function<void()> release) {
  if (capture == nullptr || capture->stream != stream) return enqueue(stream, std::move(release));
  capture->releases.push_back(std::move(release));
}

std::unique_lock<std::mutex> lock() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

cudaStream_t create_stream() {
  ++live_handles();
  return queues().try_emplace(new CUstream_st).first->first;
}

bool is_stream(cudaStream_t stream) { return queues().contains(stream); }

bool is_idle(cudaStream_t stream) { return queues().at(stream).empty(); }

void destroy_stream(cudaStream_t stream) {
  drain(stream);
  queues().erase(stream);
  delete stream;
  --live_handles();
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  if (!is_stream(stream)) fatal("work was queued on a stream that does not exist");
  if (capture != nullptr && capture->stream != stream) forbid_in_capture("work on another stream");
  queues()[stream].push_back(std::move(work));
}

void drain(cudaStream_t stream) {
  forbid_in_capture("a synchronisation");
  const Queue queue = std::exchange(queues().at(stream), {});
  if (queue.empty()) return;
  const DeviceAtWork at_work;
  for (const auto& work : queue) work();
}

void drain_all() {
  for (const auto& entry : queues()) drain(entry.first);
}

long& live_handles() {
  static long count = 0;
  return count;
}

}  // namespace mvnsim::emulator

// Tests reach these through dlsym.
extern "C" {

MVNSIM_API void mvnsim_emulator_plant(const char* description) {
  const auto held = mvnsim::emulator::lock();
  mvnsim::emulator::plant(description);
}

/// Calls `record` with a stream that is being captured, and launches what it queued so many times.
MVNSIM_API void mvnsim_emulator_replay(const std::function<void(void*)>* record, int times) {
  using namespace mvnsim::emulator;  // NOLINT(google-build-using-namespace)
  auto held = lock();
  Capture graph{create_stream(), {}};
  capture = &graph;
  held.unlock();
  (*record)(graph.stream);
  held.lock();
  capture = nullptr;
  const Queue nodes = std::exchange(queues().at(graph.stream), {});
  for (int launch = 0; launch < times; ++launch) {
    for (const auto& node : nodes) enqueue(graph.stream, node);
  }
  for (const auto& release : graph.releases) enqueue(graph.stream, release);
  destroy_stream(graph.stream);
}

MVNSIM_API long mvnsim_emulator_live_objects() {
  const auto held = mvnsim::emulator::lock();
  mvnsim::emulator::drain_all();
  return mvnsim::emulator::live_handles() + static_cast<long>(mvnsim::emulator::device_allocations());
}

MVNSIM_API bool mvnsim_emulator_failure_is_pending() {
  const auto held = mvnsim::emulator::lock();
  return mvnsim::emulator::faults().calls_until_failure > 0;
}
}
