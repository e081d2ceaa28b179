// Finds out whether mpirun or srun started this process as one of several.
#pragma once

#include <memory>

#include "host/cluster/transport.hpp"

namespace mvnsim::cluster {

/// The rank that the launcher announces, or zero.
int announced_rank();

/// Starts MPI under a launcher, and otherwise returns nothing. Throws Error if the module is missing, or is for another
/// MPI than the launcher's.
std::unique_ptr<Transport> connect();

}  // namespace mvnsim::cluster
