// The CPU's check of a study on a card: of some replicates' outcomes, before they become counts.
#pragma once

#include "host/studies/outcomes.hpp"

namespace mvnsim {

class OutcomeCheck {
 public:
  /// The arguments are those of the card's Outcomes.
  OutcomeCheck(const ParentOnDevice& parent, Index n, const std::vector<Shift>& shifts);

  /// Recomputes some rows at the start of `theirs`, or at its end. Returns how many, or throws CheckFailed.
  [[nodiscard]] Index check(MatrixView<const double> theirs, Position where, bool at_end) const;

 private:
  Device device_;
  ParentOnDevice on_cpu_;
  Outcomes ours_;
  Index n_;
};

}  // namespace mvnsim
