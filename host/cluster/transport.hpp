// What the command needs of MPI. A module provides it, so that only a run under a launcher loads MPI.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace mvnsim::cluster {

using Bytes = std::vector<std::uint8_t>;

/// For the main thread alone. Messages have any length, and those of one rank arrive in order. A failure of MPI itself
/// ends the job.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual int rank_on_node() const = 0;

  /// Every rank calls it.
  virtual void sum_over_node(std::vector<int>& values) = 0;
  /// Every rank calls it, and gets the bytes of rank 0. While it waits it calls `idle`, which may throw.
  virtual void broadcast(Bytes& bytes, const std::function<void()>& idle) = 0;

  /// It does not wait.
  virtual void send(Bytes message, int to) = 0;
  /// Moves messages along without waiting, and returns one that has arrived.
  virtual std::optional<Bytes> poll() = 0;

  /// Every rank calls it, once all messages have arrived.
  virtual void finish() = 0;
  /// Ends every rank.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// What the module exports, under the name `mvnsim_mpi_module`.
struct MpiModule {
  /// Raise it with any change to this file.
  static constexpr int current_interface = 1;

  int interface;
  std::unique_ptr<Transport> (*open)();
};

}  // namespace mvnsim::cluster
