#include "host/cluster/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mvnsim::cluster {
namespace {

/// A deal is this part of a rank's even share of what is left, so a rank may be four times slower than the average
/// without holding the others up. Deals shrink to a floor, which makes about 21 of them for each rank.
constexpr double part_of_the_rest = 1.0 / 4;
constexpr double least_part_of_all = 1.0 / 256;

}  // namespace

Schedule::Schedule(const Ledger& ledger, std::vector<double> work, int ranks) : work_(std::move(work)), held_(ranks) {
  for (Index cell = 0; cell < ledger.cells(); ++cell) {
    for (const Range gap : ledger.missing(cell)) total_ += work_of(waiting_.emplace_back(Assignment{cell, gap}));
  }
}

std::vector<Assignment> Schedule::next(int rank) {
  double& held = held_[rank];
  finished_ += std::exchange(held, 0);
  const auto ranks = static_cast<double>(held_.size());
  const double wanted =
      ranks == 1 ? INFINITY : std::max((total_ - dealt_) * part_of_the_rest, total_ * least_part_of_all) / ranks;
  std::vector<Assignment> deal;
  while (!waiting_.empty() && held < wanted) {
    auto& [cell, rest] = waiting_.front();
    const double count = std::min(std::ceil((wanted - held) / work_[cell]), static_cast<double>(rest.size()));
    deal.push_back({cell, {rest.begin, rest.begin + static_cast<Index>(count)}});
    held += work_of(deal.back());
    rest.begin = deal.back().replicates.end;
    if (rest.size() == 0) waiting_.pop_front();
  }
  dealt_ += held;
  if (deal.empty()) ++dismissed_;
  return deal;
}

double Schedule::work_of(const Assignment& assignment) const {
  return work_[assignment.cell] * static_cast<double>(assignment.replicates.size());
}

double Schedule::fraction_done(double work_done) const {
  return (finished_ + (dealt_ - finished_) * work_done / held_[0]) / total_;
}

}  // namespace mvnsim::cluster
