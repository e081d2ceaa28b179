// One quantile of a stream of independent values and the excess over it, exactly, in O(√n) memory.
//
// Values are kept only between two ends that lie some eight standard errors to either side of the quantile so far.
// Those outside are counted and summed, and the ends close in as the stream goes on.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "mvnsim/expect.hpp"

namespace mvnsim {

class UpperTail {
 public:
  explicit UpperTail(double level) : level_(level) {}

  /// The result does not depend on how the values are split among calls. Throws InvalidArgument unless they are finite.
  void add(std::span<const double> values);
  [[nodiscard]] Risk result();

 private:
  void put(double value, Index copies);
  void narrow();
  [[nodiscard]] double rank_se() const;
  /// The value of this rank from 0, once `between_` is sorted. A rank outside gives the nearer end.
  [[nodiscard]] double at(Index rank) const;
  [[nodiscard]] Index below() const { return n_ - at_low_ - std::ssize(between_) - at_high_ - above_; }

  double level_;
  Index n_ = 0;
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
  Index at_low_ = 0;  ///< Ties at the ends are only counted, so an atom costs no memory.
  Index at_high_ = 0;
  std::vector<double> between_;
  std::size_t capacity_ = 512;
  Index above_ = 0;
  double origin_ = 0;  ///< The first value above, from which those are measured.
  long double sum_ = 0;
  long double squares_ = 0;
};

}  // namespace mvnsim
