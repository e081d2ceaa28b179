// The processes that share a command. Without a launcher there is one, and every call here is trivial.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "host/cluster/identity.hpp"
#include "host/cluster/transport.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/merge_tree.hpp"

namespace mvnsim::cluster {

using Clock = std::chrono::steady_clock;

/// How another rank has failed.
class RankFailure : public Error {
 public:
  RankFailure(const std::string& message, int exit_status) : Error(message), status(exit_status) {}

  int status;
};

/// Rank 0 is the root. On it, any call that communicates may throw RankFailure, once.
class Team {
 public:
  void start();
  /// Every rank calls it, and is alone from then on.
  void disband();

  [[nodiscard]] int rank() const { return transport_ ? transport_->rank() : 0; }
  [[nodiscard]] int size() const { return transport_ ? transport_->size() : 1; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  [[nodiscard]] int rank_on_node() const { return transport_ ? transport_->rank_on_node() : 0; }
  /// The processors that this rank may use, each divided among the ranks that may use it.
  [[nodiscard]] int processors() const { return processors_; }
  [[nodiscard]] Range share(Index count) const { return Range{0, count}.part(rank(), size()); }

  // Every rank makes these calls, in the same order.

  Json from_root(Json value);
  /// The root gets each other rank's value.
  void gather(Json mine, const std::function<void(const Json& theirs, int rank)>& use);
  /// Right only on the root.
  Index sum(Index mine);
  /// Throws InvalidArgument, with `complaint` and the first difference, unless all ranks have the same object.
  void agree(const std::string& complaint, const Json& mine);

  /// Between the root and another rank. Neither waits.
  void send(Json message, int to = 0);
  std::optional<Json> receive();
  /// For every few milliseconds of long work: keeps messages moving, and lets the root learn of failures.
  void poll();
  /// The same while there is nothing to do.
  void idle();

  /// Has the message printed once, by the root if it answers, and ends every rank. It returns only if there is no
  /// other.
  void fail(const std::string& message, int status, const std::function<void(const std::string&)>& print);

 private:
  void exchange();

  std::unique_ptr<Transport> transport_;
  int processors_ = 0;
  std::deque<Json> arrived_;
  bool has_failed_ = false;
  Clock::time_point next_poll_;
};

Team& team();

}  // namespace mvnsim::cluster
