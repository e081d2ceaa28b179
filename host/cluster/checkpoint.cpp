#include "host/cluster/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace mvnsim::cluster {
namespace {

constexpr std::chrono::seconds least_interval{2};
/// A slow disk or a large file gets fewer saves, which keeps their share of the time to half a percent.
constexpr int work_per_save = 200;

}  // namespace

Checkpoint::Checkpoint(std::string path) : path_(std::move(path)) {
  std::error_code absent;
  const auto status = std::filesystem::status(path_, absent);
  if (path_ == "-" || (exists(status) && !is_regular_file(status))) {
    throw InvalidArgument(fmt::format("--checkpoint needs the name of an ordinary file, and {} is not one", path_));
  }
  if (!exists(status)) return;
  first_line_ = first_line_of(path_);
  try {
    found_.emplace(path_);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(
        fmt::format("{}.\n        It is left as it is. To start afresh, name another file.", error.what()));
  }
}

std::optional<std::uint64_t> Checkpoint::seed() const {
  if (!found_) return std::nullopt;
  return found_->header().configuration.value("seed", std::uint64_t{0});
}

void Checkpoint::resume(Ledger& ledger) {
  if (found_) {
    const auto identity = [](const PartialHeader& header) {
      Json all = header.configuration;
      all["shard"] = header.shard.name();
      return all;
    };
    if (const auto difference = first_difference(identity(found_->header()), identity(ledger.header))) {
      throw InvalidArgument(
          fmt::format("{} is the checkpoint of another run: it has {}.\n"
                      "        It is left as it is. To start afresh, name another file.",
                      path_, *difference));
    }
    found_->for_each_cell([&](Index cell, const CltDesign&, CltPart part) { ledger.add(cell, std::move(part)); });
    ledger.header.seconds = found_->header().seconds;
    found_.reset();
  }
  if (first_line_.empty() || !ledger.is_complete()) save(ledger);
}

void Checkpoint::save(const Ledger& ledger) {
  const auto start = Clock::now();
  if (const std::string now = first_line_of(path_); !now.empty() && now != first_line_) {
    throw Error(fmt::format("another process has written {}; each run and each shard needs its own checkpoint", path_));
  }
  first_line_ = ledger.save(path_);
  due_ = Clock::now() + std::max<Clock::duration>(least_interval, work_per_save * (Clock::now() - start));
}

}  // namespace mvnsim::cluster
