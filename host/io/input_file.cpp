#include "host/io/input_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "host/io/line_splitter.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

/// A block and its values stay in a core's own cache.
constexpr std::size_t block_bytes = std::size_t{1} << 18;
constexpr std::size_t read_bytes = 4096;
/// Many times what the largest dimension needs.
constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

[[noreturn]] void fail(const std::string& name) {
  throw InvalidArgument(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose) {
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail(name_);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

std::size_t InputFile::read_unbuffered(void* to, std::size_t bytes) {
  const std::size_t count = std::fread(to, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) fail(name_);
  return count;
}

bool InputFile::read_more() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  const std::size_t wanted = std::max(kept, read_bytes);
  buffer_.resize(kept + wanted);
  buffer_.resize(kept + read_unbuffered(buffer_.data() + kept, wanted));
  return buffer_.size() > kept;
}

void InputFile::consume(std::size_t bytes) {
  start_ += bytes;
  position_ += bytes;
}

bool InputFile::starts_with(std::string_view prefix) {
  if (unread().size() < prefix.size()) read_more();
  return unread().starts_with(prefix);
}

std::size_t InputFile::read(void* to, std::size_t bytes) {
  const std::size_t buffered = unread().copy(static_cast<char*>(to), bytes);
  consume(buffered);
  const std::size_t direct = read_unbuffered(static_cast<char*>(to) + buffered, bytes - buffered);
  position_ += direct;
  return buffered + direct;
}

void InputFile::seek(std::uint64_t position) {
  if (position == position_) return;
  if (!size_) throw InvalidArgument(name_ + " is a pipe, and a .npy this long in Fortran order must be a file");
  if (fseeko(file_.get(), static_cast<off_t>(position), SEEK_SET) != 0) fail(name_);
  start_ = buffer_.size();
  position_ = position;
}

void InputFile::require_short_line(std::size_t length) const {
  if (length <= max_line_bytes) return;
  throw InvalidArgument(fmt::format("{} has a line longer than {} MiB", name_, max_line_bytes >> 20));
}

std::optional<std::string_view> InputFile::read_line() {
  for (bool more = true;; more = read_more()) {
    const std::string_view text = unread();
    LineSplitter splitter(text);
    const auto line = splitter.next();
    require_short_line(line.value_or("").size());
    // Only the byte after an ending shows that it is not half of a CRLF.
    if (more && splitter.position() == text.size()) continue;
    consume(splitter.position());
    return line;
  }
}

void InputFile::read_lines(std::string& text) {
  text.resize(block_bytes);
  text.resize(read(text.data(), block_bytes));
  if (text.size() < block_bytes || text.back() == '\n' || (text.back() == '\r' && !starts_with("\n"))) return;
  text += read_line().value_or("");
  text += '\n';
}

}  // namespace mvnsim::io
