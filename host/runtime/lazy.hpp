// A value that is made by the first thread that needs it.
#pragma once

#include <atomic>
#include <mutex>

namespace mvnsim {

template <class T>
class Lazy {
 public:
  /// If make() throws, the next call tries again.
  template <class Make>
  const T& get(Make make) const {
    if (!is_made_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!is_made_) value_ = make();
      is_made_.store(true, std::memory_order_release);
    }
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> is_made_{false};
  mutable T value_;
};

}  // namespace mvnsim
