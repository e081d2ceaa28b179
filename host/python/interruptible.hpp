// How the library's work runs under Python.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <cstdint>

#include "mvnsim/device.hpp"
#include "mvnsim/interrupt.hpp"

namespace mvnsim::python {

/// Without the GIL, but for a look at Python's signals ten times a second.
template <class Work>
auto interruptibly(Work work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds interval{100};
  auto next = Clock::now() + interval;
  const nanobind::gil_scoped_release released;
  const InterruptCheck check([&] {
    if (Clock::now() < next) return;
    const nanobind::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    next = Clock::now() + interval;
  });
  return work();
}

inline Stream stream_of(std::uintptr_t handle) {
  return {reinterpret_cast<void*>(handle)};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace mvnsim::python
