// The safe points of an InterruptCheck.
#pragma once

#include <functional>

namespace mvnsim::cpu {

/// That of the innermost InterruptCheck on this thread. Other threads of a job have none.
inline thread_local const std::function<void()>* interrupt_check = nullptr;

inline void poll_interrupt() {
  if (interrupt_check != nullptr) (*interrupt_check)();
}

}  // namespace mvnsim::cpu
