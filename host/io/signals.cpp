#include "host/io/signals.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace mvnsim::io {
namespace {

std::atomic<const char*> unfinished{nullptr};
std::atomic<bool> is_deferring{false};
std::atomic<int> deferred{0};

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle(int signal) {
  if (is_deferring) {
    deferred = signal;
    return;
  }
  if (const char* path = unfinished.load(); path != nullptr) unlink(path);
  end_by(signal);
}

void install() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, handle) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes then fails the write, like a full disk.
}

const char* name_of(int signal) {
  if (signal == SIGINT) return "SIGINT";
  return signal == SIGTERM ? "SIGTERM" : "SIGHUP";
}

}  // namespace

void remove_on_signal(const char* path) {
  install();
  unfinished = path;
}

DeferredSignals::DeferredSignals() {
  is_deferring = true;
  install();
}

DeferredSignals::~DeferredSignals() {
  is_deferring = deferred != 0;
}  // One that comes twice must not cut the end short.

int DeferredSignals::pending() { return deferred; }

Stopped::Stopped(int by_signal, const std::string& outcome)
    : Error(fmt::format("stopped by {}; {}", name_of(by_signal), outcome)), signal(by_signal) {}

void Stopped::raise() const { end_by(signal); }

}  // namespace mvnsim::io
