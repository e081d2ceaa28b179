// A way to stop long work.
#pragma once

#include <functional>

#include "mvnsim/config.hpp"

namespace mvnsim {

/// While it lives, work that this thread starts calls `check` on this thread, usually every few milliseconds. If
/// `check` throws, the work ends with that exception and leaves its output partly written. `check` should be quick.
class MVNSIM_API InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check);
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

}  // namespace mvnsim
