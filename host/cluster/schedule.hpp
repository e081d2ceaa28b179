// Deals out the replicates that a ledger lacks to whichever rank asks, so that a fast rank takes more.
#pragma once

#include <deque>
#include <vector>

#include "host/cluster/ledger.hpp"

namespace mvnsim::cluster {

struct Assignment {
  Index cell;
  Range replicates;
};

class Schedule {
 public:
  /// `work` is that of a replicate of each cell.
  Schedule(const Ledger& ledger, std::vector<double> work, int ranks);

  /// For a rank that has finished what it had. Nothing means that it is dismissed.
  std::vector<Assignment> next(int rank);
  [[nodiscard]] bool has_dismissed_all() const { return dismissed_ == held_.size(); }

  [[nodiscard]] double work_of(const Assignment& assignment) const;
  /// If all are as far with what they hold as rank 0, which has done this much work of it.
  [[nodiscard]] double fraction_done(double work_done) const;

 private:
  std::vector<double> work_;
  std::deque<Assignment> waiting_;
  std::vector<double> held_;
  double total_ = 0;
  double dealt_ = 0;
  double finished_ = 0;
  std::size_t dismissed_ = 0;
};

}  // namespace mvnsim::cluster
