#include "host/io/input_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 20;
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
  buffer_.resize(kept + read_bytes);
  buffer_.resize(kept + read_unbuffered(buffer_.data() + kept, read_bytes));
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
  if (fseeko(file_.get(), static_cast<off_t>(position), SEEK_SET) != 0) fail(name_);
  start_ = buffer_.size();
  position_ = position;
}

void InputFile::split_lines(std::vector<std::string_view>& lines, std::size_t most, bool at_end) {
  const std::string_view text = unread();
  // Looking a little way ahead at a time keeps the search linear, whichever ending the file lacks.
  const auto next = [&](char ending, std::size_t from) {
    const std::string_view ahead = text.substr(from, 4096);
    return from + std::min(ahead.find(ending), ahead.size());
  };
  std::size_t start = 0;
  for (std::size_t feed = next('\n', 0), back = next('\r', 0); start < text.size() && lines.size() < most;) {
    const std::size_t end = std::min(feed, back);
    if (end - start > max_line_bytes) {
      throw InvalidArgument(fmt::format("{} has a line longer than {} MiB", name_, max_line_bytes >> 20));
    }
    // The byte after a CR is needed too.
    if (!at_end && end + 1 >= text.size()) break;
    std::size_t from = end;
    if (end == text.size() || text[end] == '\n' || text[end] == '\r') {
      lines.emplace_back(text.data() + start, end - start);
      from = start = std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    }
    if (feed <= from) feed = next('\n', from);
    if (back <= from) back = next('\r', from);
  }
  consume(start);
}

void InputFile::read_lines(std::vector<std::string_view>& lines, std::size_t most) {
  lines.clear();
  do {
    split_lines(lines, most, false);
  } while (lines.empty() && read_more());
  if (lines.empty()) split_lines(lines, most, true);
}

std::optional<std::string_view> InputFile::read_line() {
  std::vector<std::string_view> lines;
  read_lines(lines, 1);
  return lines.empty() ? std::nullopt : std::optional(lines[0]);
}

}  // namespace mvnsim::io
