#include "host/cluster/ledger.hpp"

#include <utility>

namespace mvnsim::cluster {

Ledger::Ledger(PartialHeader first_header, const std::vector<CltDesign>& designs, bool will_be_saved)
    : header(std::move(first_header)), will_be_saved_(will_be_saved), unfinished_(std::ssize(designs)) {
  for (const CltDesign& design : designs) cells_.push_back({design});
  // A shard may have no replicates.
  for (Index cell = 0; cell < cells(); ++cell) add(cell, {});
}

void Ledger::add(Index cell, CltPart part) {
  Cell& entry = cells_.at(cell);
  if (entry.is_finished) {
    if (part.errors.nodes().empty()) return;
    throw InvalidArgument("some replicates are counted twice");
  }
  checked_ += part.checked;
  entry.part.merge(std::move(part));
  if (!missing(cell).empty()) return;
  if (will_be_saved_) entry.line = cell_line(entry.design, entry.part);
  if (header.shard.count == 1) entry.result = clt_conclude(entry.design, entry.part);
  entry.part = {};
  entry.is_finished = true;
  --unfinished_;
}

std::vector<Range> Ledger::missing(Index cell) const {
  const Cell& entry = cells_.at(cell);
  if (entry.is_finished) return {};
  return entry.part.errors.missing(header.shard.of(entry.design.replicates));
}

std::string Ledger::save(const std::string& path) const {
  std::string lines;
  for (const Cell& cell : cells_) lines += cell.is_finished ? cell.line : cell_line(cell.design, cell.part);
  return write_partial_file(path, header, lines);
}

std::vector<CltStudy> Ledger::studies() const {
  std::vector<CltStudy> studies;
  std::vector<CltSize> sizes;
  for (const Cell& cell : cells_) {
    sizes.push_back(cell.result);
    if (sizes.size() < header.configuration.at("sizes").size()) continue;
    studies.push_back(clt_assemble(std::exchange(sizes, {}), cell.design.has_fourth_moments));
  }
  return studies;
}

}  // namespace mvnsim::cluster
