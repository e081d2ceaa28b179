// What SIGINT, SIGTERM and SIGHUP do to the command. One that was ignored at the start, as under nohup, stays ignored.
#pragma once

#include <string>

#include "mvnsim/error.hpp"

namespace mvnsim::io {

/// From now on they remove this file before they end the process. The text must last until the next call; null is none.
void remove_on_signal(const char* path);

/// While it lives, they only leave a mark.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  /// The signal that has come, or zero.
  static int pending();
};

/// Unwinds work that a deferred signal has ended.
class Stopped : public Error {
 public:
  Stopped(int by_signal, const std::string& outcome);

  /// Ends the process as the signal would have.
  void raise() const;

  int signal;
};

}  // namespace mvnsim::io
