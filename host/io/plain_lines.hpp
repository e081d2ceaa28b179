// Reads the lines of a text table that hold one ordinary row each, on all threads. Any other line is left to the
// general reader, which gives the same values, and alone reports faults.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "host/io/text_layout.hpp"

namespace mvnsim::io {

/// Whether a row's label says that it sums the others.
bool is_total(std::string_view label);

class PlainLines {
 public:
  void parse(std::span<const std::string_view> lines, const TextLayout& layout, const std::vector<Index>& chosen);

  /// The chosen values of a line, or null if it is not plain.
  [[nodiscard]] const double* values(Index line) const {
    return line < std::ssize(plain_) && plain_[line] != 0 ? values_.data() + line * count_ : nullptr;
  }

  /// How many lines in a row are plain from this one on, up to `most`. Their values lie one after another.
  [[nodiscard]] Index run(Index line, Index most) const {
    const auto begin = plain_.begin() + std::min(line, std::ssize(plain_));
    return std::find(begin, begin + std::min(most, plain_.end() - begin), 0) - begin;
  }

 private:
  Index count_ = 0;
  std::vector<char> plain_;
  std::vector<double> values_;
};

}  // namespace mvnsim::io
