// The file of --checkpoint, which only the root touches.
#pragma once

#include <optional>
#include <string>

#include "host/cluster/ledger.hpp"
#include "host/cluster/team.hpp"

namespace mvnsim::cluster {

class Checkpoint {
 public:
  /// Reads the file if there is one. Throws InvalidArgument if that is anything but a sound checkpoint.
  explicit Checkpoint(std::string path);

  [[nodiscard]] std::optional<std::uint64_t> seed() const;

  /// Adds what the file holds, and saves at once so that a bad path fails early. Throws InvalidArgument, and leaves the
  /// file alone, if it is of another study or shard.
  void resume(Ledger& ledger);

  [[nodiscard]] bool is_due() const { return Clock::now() >= due_; }
  void save(const Ledger& ledger);

 private:
  std::string path_;
  std::optional<PartialFile> found_;
  std::string first_line_;
  Clock::time_point due_;
};

}  // namespace mvnsim::cluster
