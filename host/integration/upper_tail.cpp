#include "host/integration/upper_tail.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace mvnsim {

void UpperTail::add(std::span<const double> values) {
  const Index before = n_;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const double value = values[i];
    if (value < low_ && value > -std::numeric_limits<double>::infinity()) continue;
    n_ = before + i + 1;
    if (!std::isfinite(value))
      throw InvalidArgument(fmt::format("the loss is {} in scenario {} (counting from 0)", value, n_ - 1));
    put(value, 1);
    if (between_.size() >= capacity_) narrow();
  }
  n_ = before + std::ssize(values);
}

void UpperTail::put(double value, Index copies) {
  if (value < low_ || copies == 0) return;
  if (value == low_) {
    at_low_ += copies;
  } else if (value == high_) {
    at_high_ += copies;
  } else if (value < high_) {
    between_.push_back(value);
  } else {
    if (above_ == 0) origin_ = value;
    const long double excess = value - origin_;
    above_ += copies;
    sum_ += excess * copies;
    squares_ += excess * excess * copies;
  }
}

double UpperTail::rank_se() const { return std::sqrt(static_cast<double>(n_) * level_ * (1 - level_)); }

double UpperTail::at(Index rank) const {
  const Index place = rank - below() - at_low_;
  return place < 0 ? low_ : place < std::ssize(between_) ? between_[place] : high_;
}

void UpperTail::narrow() {
  std::ranges::sort(between_);
  const auto middle = static_cast<Index>(static_cast<double>(n_) * level_);
  const auto margin = static_cast<Index>(8 * rank_se()) + 64;
  const double low = at(middle - margin);
  const double high = at(middle + margin);
  const std::pair<double, Index> ends[] = {{std::exchange(low_, low), std::exchange(at_low_, 0)},
                                           {std::exchange(high_, high), std::exchange(at_high_, 0)}};
  for (const double value : std::exchange(between_, {})) put(value, 1);
  for (const auto& [value, copies] : ends) put(value, copies);
  capacity_ = std::max(capacity_, 2 * between_.size());
}

Risk UpperTail::result() {
  std::ranges::sort(between_);
  const auto n = static_cast<double>(n_);
  // The product may round to just above a whole number.
  const auto rank = static_cast<Index>(std::ceil(n * level_ * (1 - 0x1p-50))) - 1;
  const auto step = static_cast<Index>(std::ceil(2 * rank_se()));
  if (rank - step < below() || rank + step >= n_ - above_) {
    throw InvalidArgument(
        "the losses drift from one scenario to the next, so the loss is not a function of its row alone");
  }
  const double quantile = at(rank);

  const long double shift = origin_ - quantile;
  long double sum = sum_ + shift * above_;
  long double squares = squares_ + shift * (2 * sum_ + shift * above_);
  const auto add = [&](double value, Index copies) {
    const long double excess = copies > 0 ? std::max(value - quantile, 0.0) : 0;
    sum += excess * copies;
    squares += excess * excess * copies;
  };
  for (const double value : between_) add(value, 1);
  add(high_, at_high_);
  const double tail = n * (1 - level_);
  return {{quantile, (at(rank + step) - at(rank - step)) * rank_se() / static_cast<double>(2 * step)},
          {quantile + static_cast<double>(sum) / tail,
           static_cast<double>(std::sqrt(std::max(squares - sum * sum / n, 0.0L))) / tail}};
}

}  // namespace mvnsim
