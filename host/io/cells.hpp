// From lines of text to cells, and from a cell to a number.
#pragma once

#include <csv.h>
#include <strings.h>

#include <string>
#include <string_view>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::io {

struct Cell {
  /// A formatted number, such as 5%, $3 or 1 234, is not read, but is not taken for a label either.
  enum class Kind { number, missing, formatted, text };

  /// Whether it has a value in a table with this decimal mark.
  [[nodiscard]] bool is_read_with(char mark) const {
    return (kind == Kind::number || kind == Kind::missing) && (decimal_mark == '\0' || decimal_mark == mark);
  }

  Kind kind;
  double value;       ///< NaN unless it is a number.
  char decimal_mark;  ///< '.', ',' or none.
};

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

inline bool equal_but_for_case(std::string_view a, std::string_view b) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

/// In quotes, with those inside it doubled.
std::string quoted(std::string_view text);

/// Takes either decimal mark, and no thousands separator. Empty cells, NA, NaN and their like are missing.
Cell parse_cell(std::string_view text);

/// Splits lines into records. A space as the separator stands for any run of spaces and tabs.
class RecordSplitter {
 public:
  explicit RecordSplitter(char separator);
  RecordSplitter(const RecordSplitter&) = delete;
  RecordSplitter& operator=(const RecordSplitter&) = delete;
  ~RecordSplitter();

  /// Returns whether a record is now complete. It is not, inside a quoted cell that runs on to the next line.
  bool add_line(std::string_view line);
  [[nodiscard]] bool is_inside_record() const { return !complete_; }

  /// The cells of the completed record, trimmed.
  [[nodiscard]] Index size() const { return std::ssize(ends_); }
  [[nodiscard]] std::string_view operator[](Index i) const {
    const std::size_t begin = i > 0 ? ends_[i - 1] : 0;
    return std::string_view(text_).substr(begin, ends_[i] - begin);
  }
  [[nodiscard]] bool is_blank() const { return text_.empty(); }

 private:
  char separator_;
  csv_parser parser_{};
  bool complete_ = true;
  std::string line_;
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace mvnsim::io
