// Reads the lines of a text table that hold one ordinary row each, on all threads. Any other line is left to the
// general reader, which gives the same values, and alone reports faults.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/input_file.hpp"
#include "host/io/text_layout.hpp"

namespace mvnsim::io {

/// Whether a row's label says that it sums up the others.
bool is_total(std::string_view label);

class PlainLines {
 public:
  /// Either one line that is not plain, or the chosen values of `count` that are. It is valid until the next call.
  struct Piece {
    std::string_view text;
    const double* values = nullptr;
    Index count = 1;
  };

  /// The next piece of the file, of up to `most` lines. With zero, it is always the text of one.
  std::optional<Piece> next(InputFile& file, const TextLayout& layout, const std::vector<Index>& chosen, Index most);

 private:
  /// One thread reads and parses it, so only its values go from core to core.
  struct alignas(128) Block {
    void parse(const TextLayout& layout, const std::vector<Index>& slots, Index count);

    std::string text;
    std::vector<std::string_view> lines;
    std::vector<char> plain;
    std::vector<double> values;  ///< Of the plain lines.
    std::exception_ptr failure;
  };

  void refill(InputFile& file, const TextLayout& layout, const std::vector<Index>& chosen);

  std::vector<Block> blocks_;
  std::vector<const Block*> unread_;  ///< The last comes first in the file.
  Index line_ = 0;
  Index value_ = 0;
};

}  // namespace mvnsim::io
