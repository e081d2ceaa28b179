// What is known so far of a study, or of one shard of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/cluster/partial_file.hpp"

namespace mvnsim::cluster {

/// Its cells are each population at each size, of which the sizes vary fastest.
class Ledger {
 public:
  /// Unless it `will_be_saved`, it keeps only the results of a finished cell.
  Ledger(PartialHeader header, const std::vector<CltDesign>& designs, bool will_be_saved);

  /// Throws InvalidArgument if it has some of these replicates already.
  void add(Index cell, CltPart part);

  [[nodiscard]] Index cells() const { return std::ssize(cells_); }
  [[nodiscard]] const CltDesign& design(Index cell) const { return cells_.at(cell).design; }
  [[nodiscard]] std::vector<Range> missing(Index cell) const;
  [[nodiscard]] bool is_complete() const { return unfinished_ == 0; }
  [[nodiscard]] Index checked() const { return checked_; }

  /// Returns the file's first line.
  std::string save(const std::string& path) const;  // NOLINT(modernize-use-nodiscard)
  /// One for each population, once the whole study is complete.
  [[nodiscard]] std::vector<CltStudy> studies() const;

  PartialHeader header;

 private:
  struct Cell {
    CltDesign design;
    CltPart part{};
    bool is_finished = false;
    std::string line{};
    CltSize result{};
  };

  std::vector<Cell> cells_;
  bool will_be_saved_;
  Index unfinished_;
  Index checked_ = 0;
};

}  // namespace mvnsim::cluster
