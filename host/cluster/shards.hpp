// The shards of one run, as a set.
#pragma once

#include <string>
#include <vector>

#include "host/cluster/ledger.hpp"

namespace mvnsim::cluster {

/// Throws InvalidArgument if the file is another shard of the same run.
void refuse_replacing_a_sibling(const std::string& path, const PartialHeader& header);

/// Throws InvalidArgument if a shard is missing, repeated, unfinished, damaged or of another study.
Ledger merge_shards(const std::vector<std::string>& paths);

}  // namespace mvnsim::cluster
