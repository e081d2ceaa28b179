#include "host/io/plain_lines.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "host/io/cells.hpp"

namespace mvnsim::io {
namespace {

constexpr Index unused = -1;

/// Walks along the cells of one line.
class Cursor {
 public:
  Cursor(std::string_view line, char separator)
      : next_(line.data()), end_(line.data() + line.size()), separator_(separator) {
    skip_blanks();
  }

  [[nodiscard]] bool is_done() const { return done_; }

  /// Takes the cell only if it is a number as C writes one, with this decimal mark.
  bool take_number(double& value, char mark) {
    if (mark == '\0' || mark == separator_) return false;
    const auto [stop, error] =
        fast_float::from_chars_advanced(next_, end_, value, fast_float::parse_options(fast_float::chars_format::general, mark));
    if (error != std::errc() || stop[-1] == ',' || (stop != end_ && !is_separator(*stop))) return false;
    pass(stop);
    return true;
  }

  /// Nothing if the cell has quotes other than one pair around it.
  std::optional<std::string_view> take_text() {
    const bool quoted = next_ != end_ && *next_ == '"';
    const char* const begin = quoted ? next_ + 1 : next_;
    const char* stop = std::find_if(begin, end_, [&](char c) { return c == '"' || (!quoted && is_separator(c)); });
    const std::string_view text = trim({begin, stop});
    if (quoted && (stop++ == end_ || (text.empty() && separator_ == ' '))) return std::nullopt;
    if (stop != end_ && !is_separator(*stop)) return std::nullopt;
    pass(stop);
    return text;
  }

 private:
  [[nodiscard]] bool is_separator(char c) const { return c == separator_ || (separator_ == ' ' && c == '\t'); }

  void skip_blanks() {
    while (next_ != end_ && (*next_ == ' ' || (*next_ == '\t' && separator_ != '\t'))) ++next_;
    done_ = done_ || (separator_ == ' ' && next_ == end_);
  }

  void pass(const char* stop) {
    done_ = stop == end_;
    next_ = done_ ? stop : stop + 1;
    skip_blanks();
  }

  const char* next_;
  const char* end_;
  char separator_;
  bool done_ = false;
};

/// `slots` has, for each of the file's columns, its place in `values`.
bool parse_line(std::string_view line, const TextLayout& layout, const std::vector<Index>& slots, double* values) {
  if (line.starts_with('#')) return false;
  const char mark = layout.numbers.decimal_mark;
  Cursor cursor(line, layout.separator);
  bool blank = true;
  for (Index j = 0; j < std::ssize(slots); ++j) {
    if (cursor.is_done()) return false;
    if (slots[j] != unused && cursor.take_number(values[slots[j]], mark)) {
      blank = false;
      continue;
    }
    const auto text = cursor.take_text();
    if (!text || (j == layout.label_column && is_total(*text))) return false;
    blank = blank && text->empty();
    if (slots[j] == unused) continue;
    const Cell cell = parse_cell(*text);
    if (!cell.is_read_with(mark)) return false;
    values[slots[j]] = cell.value;
  }
  return cursor.is_done() && !blank;
}

}  // namespace

bool is_total(std::string_view label) {
  return equal_but_for_case(label, "total") || equal_but_for_case(label, "grand total") ||
         equal_but_for_case(label, "sum");
}

void PlainLines::parse(std::span<const std::string_view> lines, const TextLayout& layout,
                       const std::vector<Index>& chosen) {
  count_ = std::ssize(chosen);
  plain_.clear();
  std::vector<Index> slots(layout.columns.size(), unused);
  for (Index k = 0; k < count_; ++k) {
    if (std::exchange(slots[chosen[k]], k) != unused) return;
  }
  // A plain line has a byte for each cell, so more values than bytes mean blank or short lines.
  const Index bytes = lines.back().end() - lines.front().begin() + 1;
  const Index count = std::min(std::ssize(lines), 4 * bytes / std::max<Index>(count_, 1) + 1);
  plain_.resize(count);
  values_.resize(count * count_);
  const auto threads = static_cast<int>(std::clamp<Index>(bytes / 32768, 1, num_threads()));
#pragma omp parallel for num_threads(threads) schedule(guided) default(none) shared(count, lines, layout, slots)
  for (Index i = 0; i < count; ++i) {
    plain_[i] = parse_line(lines[i], layout, slots, values_.data() + i * count_) ? 1 : 0;
  }
}

}  // namespace mvnsim::io
