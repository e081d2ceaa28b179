// The sum of a file's log-densities.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "host/cli/report.hpp"
#include "host/cli/terminal.hpp"

namespace mvnsim::cli {

/// A compensated sum in row order, so that it does not depend on the chunks.
class DensitySum {
 public:
  void add(double value) {
    ++rows;
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? nan_rows : impossible_rows);
      return;
    }
    const double sum = sum_ + value;
    const double from_value = sum - sum_;
    lost_ += (sum_ - (sum - from_value)) + (value - from_value);
    sum_ = sum;
  }

  [[nodiscard]] double total() const {
    if (nan_rows > 0) return std::numeric_limits<double>::quiet_NaN();
    return impossible_rows > 0 || std::isinf(sum_) ? -std::numeric_limits<double>::infinity() : sum_ + lost_;
  }

  /// `why_impossible` continues "some rows ...", in a note.
  [[nodiscard]] Report report(const char* why_impossible) const {
    if (nan_rows > 0) note(fmt::format("{} of {} rows have a missing value, and so no log-density", nan_rows, rows));
    if (impossible_rows > 0) {
      note(fmt::format("{} of {} rows {}, and have the log-density -inf", impossible_rows, rows, why_impossible));
    }
    return {{"n", rows}, {"sum", total()}, {"nan_rows", nan_rows}, {"impossible_rows", impossible_rows}};
  }

  Index rows = 0;
  Index nan_rows = 0;
  Index impossible_rows = 0;

 private:
  double sum_ = 0;
  double lost_ = 0;
};

}  // namespace mvnsim::cli
