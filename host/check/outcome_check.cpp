#include "host/check/outcome_check.hpp"

#include <algorithm>
#include <array>

#include "host/check/agreement.hpp"

namespace mvnsim {
namespace {

/// A few milliseconds of the CPU, unless a single replicate takes longer.
constexpr double work_per_check = 1e8;
constexpr Index most_replicates = 48;

constexpr std::array names{"the error of the mean", "the error of the covariance", "the Mahalanobis distance",
                           "the standardised mean", "the condition of S",          "the root of T²/n"};

}  // namespace

OutcomeCheck::OutcomeCheck(const ParentOnDevice& parent, Index n, const std::vector<Shift>& shifts)
    : device_(parent.device), on_cpu_(parent.model, Device::cpu()), ours_(on_cpu_, n, shifts), n_(n) {}

// Both sides have the same variates, and differ only in the order of their sums. The outcomes are on the scale of 1.
Index OutcomeCheck::check(MatrixView<const double> theirs, Position where, bool at_end) const {
  const ParentModel& model = *on_cpu_.model;
  const auto affordable = static_cast<Index>(work_per_check / replicate_work(model, n_));
  const Index count = std::min(std::clamp<Index>(affordable, at_end ? 1 : 0, most_replicates), theirs.rows());
  if (count == 0) return 0;
  const Index first = at_end ? theirs.rows() - count : 0;
  const Matrix<double> found = to_host(theirs.rows(first, first + count));
  Matrix<double> expected(count, theirs.cols());
  ours_.compute({where.seed, where.first + first}, expected);

  const double rounding = sums_rounding(n_, model.moments->dim()) * model.whitening_gain;
  for (Index i = 0; i < count; ++i) {
    for (int j = 0; j < found.cols(); ++j) {
      const bool is_test = j >= outcome::hotelling;
      const double relative = rounding * (is_test ? expected(i, outcome::condition) : 1);
      // Where S is singular or nearly so, rounding decides everything about T².
      if (j == outcome::condition || !(relative < 0.01 || !is_test)) continue;
      const auto value = [&](const Matrix<double>& table) {
        return j == outcome::distance || j == outcome::marginal ? table(i, j) : std::sqrt(table(i, j));
      };
      require_close(value(found), value(expected), relative * (1 + std::abs(value(expected))), device_, [&] {
        return fmt::format("{} of replicate {} at n = {}", names[std::min(j, outcome::hotelling)],
                           where.first + first + i + 1, n_);
      });
    }
  }
  return count;
}

}  // namespace mvnsim
