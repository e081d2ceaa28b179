// The benchmark cases that make a matrix for each draw or replicate.
#pragma once

#include "host/bench/workload.hpp"

namespace mvnsim::bench {

/// As prepare(), but null for any other operation.
std::unique_ptr<Workload> prepare_matrices(const Case& which, const Subject& subject, Device device, Index values);

}  // namespace mvnsim::bench
