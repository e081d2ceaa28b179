#include "host/cluster/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

namespace mvnsim::cluster {
namespace {

Ledger empty_ledger(const PartialFile& file) {
  std::vector<CltDesign> designs;
  file.for_each_cell([&](Index, const CltDesign& design, const CltPart&) { designs.push_back(design); });
  return {{file.header().configuration, {}, file.header().device}, designs, false};
}

/// A line such as "2 of the 4 shards are missing: 1, 3", or nothing without numbers.
std::string listing(const std::vector<Index>& numbers, Index count, std::string_view state) {
  if (numbers.empty()) return {};
  constexpr std::size_t most_listed = 200;
  const std::span listed(numbers.data(), std::min(numbers.size(), most_listed));
  return fmt::format("\n        {} of the {} shards {} {}: {}{}", numbers.size(), count,
                     numbers.size() == 1 ? "is" : "are", state, fmt::join(listed, ", "),
                     listed.size() < numbers.size() ? ", ..."
                     : listed.back() == count       ? " (or 0)"
                                                    : "");
}

void require_all(const std::map<Index, std::string>& seen, std::vector<Index> unfinished, Index count) {
  std::vector<Index> missing;
  for (Index number = 1; number <= count; ++number) {
    if (!seen.contains(number)) missing.push_back(number);
  }
  if (missing.empty() && unfinished.empty()) return;
  std::ranges::sort(unfinished);
  throw InvalidArgument("some shards need their commands run, or run again." + listing(missing, count, "missing") +
                        listing(unfinished, count, "unfinished"));
}

/// What the shards of one run have in common.
Json identity(const PartialHeader& header) {
  Json all = header.configuration;
  all["shards"] = header.shard.count;
  return all;
}

}  // namespace

void refuse_replacing_a_sibling(const std::string& path, const PartialHeader& header) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  std::optional<PartialHeader> found;
  try {
    found = PartialFile(path).header();
  } catch (const InvalidArgument&) {
    return;
  }
  if (found->shard.number == header.shard.number || first_difference(identity(*found), identity(header))) return;
  throw InvalidArgument(fmt::format("{} holds shard {} of this run; give shard {} a file of its own", path,
                                    found->shard.name(), header.shard.name()));
}

Ledger merge_shards(const std::vector<std::string>& paths) {
  const PartialFile first(paths.at(0));
  Ledger ledger = empty_ledger(first);
  std::vector<Index> unfinished;
  std::map<Index, std::string> seen;
  for (const std::string& path : paths) {
    const PartialFile file(path);
    const Shard shard = file.header().shard;
    if (const auto difference = first_difference(identity(file.header()), identity(first.header()))) {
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
    if (!is_finished) unfinished.push_back(shard.number);
    ledger.header.seconds += file.header().seconds;
  }
  require_all(seen, std::move(unfinished), first.header().shard.count);
  return ledger;
}

}  // namespace mvnsim::cluster
