#include "host/io/plain_lines.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "host/io/cells.hpp"
#include "host/io/line_splitter.hpp"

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
    const auto [stop, error] = fast_float::from_chars_advanced(
        next_, end_, value, fast_float::parse_options(fast_float::chars_format::general, mark));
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
  constexpr std::array<std::string_view, 8> words{"total",   "grand total", "sum", "mean",
                                                  "average", "median",      "std", "stdev"};
  return std::ranges::any_of(words, [&](std::string_view word) { return equal_but_for_case(label, word); });
}

void PlainLines::Block::parse(const TextLayout& layout, const std::vector<Index>& slots, Index count) {
  lines.clear();
  plain.clear();
  Index filled = 0;
  LineSplitter splitter(text);
  while (const auto line = splitter.next()) {
    if (std::ssize(values) < filled + count) values.resize(2 * (filled + count));
    const bool is_plain = !slots.empty() && parse_line(*line, layout, slots, values.data() + filled);
    lines.emplace_back(line->data(), line->size());
    plain.push_back(is_plain ? 1 : 0);
    filled += is_plain ? count : 0;
  }
}

void PlainLines::refill(InputFile& file, const TextLayout& layout, const std::vector<Index>& chosen) {
  std::vector<Index> slots(layout.columns.size(), unused);
  for (Index k = 0; k < std::ssize(chosen) && !slots.empty(); ++k) {
    if (std::exchange(slots[chosen[k]], k) != unused) slots.clear();
  }
  // A small file ends in its first block, and so starts no threads.
  const int count = blocks_.empty() ? 1 : num_threads();
  blocks_.resize(count);
  unread_.reserve(count);
#pragma omp parallel for num_threads(count) schedule(static) default(none) shared(count, file, layout, slots, chosen)
  for (int i = 0; i < count; ++i) {
    Block& block = blocks_[i];
    const auto attempt = [&](auto step) {
      try {
        step();
      } catch (...) {
        block.failure = std::current_exception();
      }
    };
    // With `ordered`, GCC's threads would wait for each other's parsing too.
#pragma omp critical(mvnsim_plain_lines)
    {
      unread_.insert(unread_.begin(), &block);
      attempt([&] { file.read_lines(block.text); });
    }
    attempt([&] { block.parse(layout, slots, std::ssize(chosen)); });
  }
}

std::optional<PlainLines::Piece> PlainLines::next(InputFile& file, const TextLayout& layout,
                                                  const std::vector<Index>& chosen, Index most) {
  if (line_ > 0 && line_ == std::ssize(unread_.back()->lines)) {
    unread_.pop_back();
    line_ = value_ = 0;
  }
  if (unread_.empty()) {
    if (!file.has_more()) return std::nullopt;
    refill(file, layout, chosen);
  }
  const Block& block = *unread_.back();
  if (block.failure) std::rethrow_exception(block.failure);
  if (block.lines.empty()) return std::nullopt;

  const auto first = block.plain.begin() + line_;
  const Index run = std::find(first, first + std::clamp<Index>(most, 1, block.plain.end() - first), 0) - first;
  const Piece piece = run > 0 && most > 0 ? Piece{{}, block.values.data() + value_, run} : Piece{block.lines[line_]};
  line_ += piece.count;
  value_ += run * std::ssize(chosen);
  return piece;
}

}  // namespace mvnsim::io
