// Computes what a ledger lacks, with every rank of the team.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/cluster/checkpoint.hpp"

namespace mvnsim::cluster {

struct CellTask {
  std::function<CltWorker(std::function<void(double)> progress)> open;
  double work;  ///< Of a replicate.
};

struct StudyRun {
  std::vector<CellTask> cells;
  std::function<void(double)> progress;
  std::string checkpoint_path;  ///< On every rank. With one, a signal to end the process throws io::Stopped.
  /// Only the root has these two.
  Ledger* ledger = nullptr;
  Checkpoint* checkpoint = nullptr;
};

/// Every rank calls it. However it ends, the checkpoint then has all the work that has reached the root.
void complete(const StudyRun& run);

}  // namespace mvnsim::cluster
