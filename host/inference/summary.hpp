// The moments of the complete rows, and the faults of the data that they show.
#pragma once

#include <functional>
#include <vector>

#include "host/inference/rows.hpp"
#include "mvnsim/moments.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

/// The relative precision of a covariance that was summed from data, whose sums run over blocks of some hundred rows.
inline constexpr double summed_epsilon = 0x1p-48;

struct Summary : Moments {
  /// Makes one pass. `use_incomplete` sees each row that has a NaN.
  explicit Summary(const Data& data, const std::function<void(VectorView<const double>)>& use_incomplete = {});

  /// All throw InvalidArgument. `method` is the subject of "needs".
  void require_rows(Index least, const char* method) const;
  void require_variation() const;
  /// N(mean, cov) on the CPU.
  [[nodiscard]] Normal<double> full_rank_model(Index least_rows, const char* method) const;

  Labels labels;
  Index skipped_rows = 0;
  std::vector<Index> missing;  ///< The cells of each column.
};

/// Throws InvalidArgument if the squares overflowed, or unless `may_be_constant` if there is no spread beyond rounding.
void require_usable_column(const Labels& labels, Index j, double mean, double variance, bool may_be_constant = false);

inline bool is_constant(double mean, double variance) {
  return !(variance > 1e-290 && variance > (0x1p-52 * mean) * (0x1p-52 * mean));
}

/// Throws InvalidArgument, naming the columns, if the model of their covariance is singular.
void require_full_rank(const Normal<double>& model, const Labels& labels, const char* method);

}  // namespace mvnsim
