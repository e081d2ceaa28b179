// How work is spread over threads.
#pragma once

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <exception>

#include "kernels/common/arithmetic.hpp"
#include "kernels/cpu/interrupt.hpp"
#include "kernels/cpu/tuning.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim::cpu {

/// Zero stands for OpenMP's default.
inline std::atomic<int> requested_threads{0};

inline int max_threads() {
  const int requested = requested_threads.load(std::memory_order_relaxed);
  return requested > 0 ? requested : omp_get_max_threads();
}

/// How many threads it pays to wake for `count` items of `work` each. Inside the caller's parallel region, none.
inline int threads_for(Index count, Index work) {
  const Index useful = count / ceil_div(tuning::work_per_thread, work);
  return useful < 2 || omp_in_parallel() != 0 ? 1 : static_cast<int>(smaller(useful, max_threads()));
}

/// libgomp's threads do not survive a fork, and the child would wait for them forever. So they are let go before one.
inline void stop_threads_before_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

/// Calls run(task) for each task below `tasks`. An exception in one skips the tasks that have not begun, and is
/// rethrown.
template <class Run>
void for_each_task(Index tasks, int threads, const Run& run) {
  if (threads == 1) {
    for (Index task = 0; task < tasks; ++task) {
      poll_interrupt();
      run(task);
    }
    return;
  }
  stop_threads_before_forks();
  std::exception_ptr failure;
  std::atomic<bool> failed{false};
#pragma omp parallel for num_threads(threads) schedule(dynamic) default(none) shared(tasks, run, failure, failed)
  for (Index task = 0; task < tasks; ++task) {
    if (failed) continue;
    try {
      poll_interrupt();
      run(task);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls run(begin, end) on ranges that cover [0, count) and begin at multiples of `grain`.
template <class Run>
void for_each_range(Index count, Index grain, Index work_per_item, const Run& run) {
  const Index grains = ceil_div(count, grain);
  const int threads = threads_for(grains, smaller(grain, count) * work_per_item);
  if (threads == 1 && count <= tuning::work_per_task / work_per_item) return run(Index{0}, count);
  const Index tasks =
      smaller(grains, round_up(ceil_div(grains, ceil_div(tuning::work_per_task, grain * work_per_item)), threads));
  const Index step = ceil_div(grains, tasks) * grain;
  for_each_task(ceil_div(count, step), threads,
                [&](Index task) { run(task * step, smaller((task + 1) * step, count)); });
}

}  // namespace mvnsim::cpu
