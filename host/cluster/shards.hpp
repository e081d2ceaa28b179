// Puts the shards of a study together.
#pragma once

#include <string>
#include <vector>

#include "host/cluster/ledger.hpp"

namespace mvnsim::cluster {

/// Throws InvalidArgument if a shard is missing, repeated, unfinished, damaged or of another study.
Ledger merge_shards(const std::vector<std::string>& paths);

}  // namespace mvnsim::cluster
