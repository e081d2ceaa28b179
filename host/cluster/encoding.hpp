// Partial results as JSON values, for files and for messages alike. Decoding gives the same bits back.
#pragma once

#include "host/cluster/identity.hpp"
#include "mvnsim/clt_parts.hpp"

namespace mvnsim::cluster {

Json encode(const MergeTree<Sums>& tree);
Json encode(const CltPart& part);
Json encode(const CltDesign& design);

// These throw if the value is not of that form.

MergeTree<Sums> decode_sums(const Json& value);
CltPart decode_part(const Json& value, const CltDesign& design);
CltDesign decode_design(const Json& value);

/// For messages only.
Json as_binary(std::span<const double> values);
std::vector<double> from_binary(const Json& value);

}  // namespace mvnsim::cluster
