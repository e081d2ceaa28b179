#include "host/cluster/shards.hpp"

#include <fmt/format.h>

#include <map>

namespace mvnsim::cluster {
namespace {

Ledger empty_ledger(const PartialFile& file) {
  std::vector<CltDesign> designs;
  file.for_each_cell([&](Index, const CltDesign& design, const CltPart&) { designs.push_back(design); });
  return {{file.header().configuration, {}, file.header().device}, designs, false};
}

void require_all(const std::map<Index, std::string>& seen, Index count) {
  const Index absent = count - std::ssize(seen);
  if (absent == 0) return;
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> numbers;
  for (Index number = 1; number <= count && numbers.size() < most_listed; ++number) {
    if (!seen.contains(number)) numbers.push_back(fmt::format("{}{}", number, number == count ? " (or 0)" : ""));
  }
  throw InvalidArgument(fmt::format("{} of the {} shards {} missing: {}{}", absent, count, absent == 1 ? "is" : "are",
                                    fmt::join(numbers, ", "), absent > std::ssize(numbers) ? ", ..." : ""));
}

}  // namespace

Ledger merge_shards(const std::vector<std::string>& paths) {
  const PartialFile first(paths.at(0));
  Ledger ledger = empty_ledger(first);
  const auto identity = [](const PartialFile& file) {
    Json all = file.header().configuration;
    all["shards"] = file.header().shard.count;
    return all;
  };
  std::map<Index, std::string> seen;
  for (const std::string& path : paths) {
    const PartialFile file(path);
    const Shard shard = file.header().shard;
    if (const auto difference = first_difference(identity(file), identity(first))) {
      throw InvalidArgument(fmt::format("{} is of another run than {}: it has {}", path, first.path(), *difference));
    }
    if (const auto [other, is_new] = seen.emplace(shard.number, path); !is_new) {
      throw InvalidArgument(
          fmt::format("shard {} is repeated: it is both {} and {}", shard.name(), other->second, path));
    }
    bool is_finished = true;
    file.for_each_cell([&](Index cell, const CltDesign& design, CltPart part) {
      is_finished = is_finished && part.errors.missing(shard.of(design.replicates)).empty();
      ledger.add(cell, std::move(part));
    });
    if (!is_finished) {
      throw InvalidArgument(fmt::format("{} is unfinished; run the command of shard {} again", path, shard.name()));
    }
    ledger.header.seconds += file.header().seconds;
  }
  require_all(seen, first.header().shard.count);
  return ledger;
}

}  // namespace mvnsim::cluster
