// A file, pipe or standard input, read through one buffer.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mvnsim::io {

/// Throws InvalidArgument, with the path and the system's reason, if it cannot be opened or read.
class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Known for a regular file.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }

  bool has_more() { return !unread().empty() || read_more(); }
  /// Whether the unread bytes start with `prefix`.
  bool starts_with(std::string_view prefix);
  /// Returns fewer bytes only at the end.
  std::size_t read(void* to, std::size_t bytes);
  void seek(std::uint64_t position);

  /// The next line, without its LF, CRLF or CR. It is valid until the next call.
  std::optional<std::string_view> read_line();
  /// A block of whole lines, with their endings. It is empty only at the end.
  void read_lines(std::string& text);

 private:
  std::size_t read_unbuffered(void* to, std::size_t bytes);
  bool read_more();
  void require_short_line(std::size_t length) const;
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  void consume(std::size_t bytes);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace mvnsim::io
