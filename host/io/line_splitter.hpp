// The lines of a text, whether they end in LF, CRLF or CR.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace mvnsim::io {

class LineSplitter {
 public:
  explicit LineSplitter(std::string_view text) : text_(text), feed_(find('\n')), back_(find('\r')) {}

  /// Without its ending.
  std::optional<std::string_view> next() {
    if (position_ == text_.size()) return std::nullopt;
    if (feed_ < position_) feed_ = find('\n');
    if (back_ < position_) back_ = find('\r');
    const std::size_t end = std::min(feed_, back_);
    const std::string_view line(text_.data() + position_, end - position_);
    position_ = std::min(end + (feed_ == back_ + 1 ? 2 : 1), text_.size());
    return line;
  }

  /// Where the next line starts.
  [[nodiscard]] std::size_t position() const { return position_; }

 private:
  [[nodiscard]] std::size_t find(char ending) const { return std::min(text_.find(ending, position_), text_.size()); }

  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t feed_;  ///< The next LF and CR, each searched for only once it has been passed.
  std::size_t back_;
};

}  // namespace mvnsim::io
