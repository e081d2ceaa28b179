#include "host/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "host/io/signals.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {

namespace fs = std::filesystem;

OutputFile::OutputFile(const std::string& path, double least_bytes) : name_(path == "-" ? "standard output" : path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  replaces_ = path != "-" && fs::is_regular_file(status);
  if (path == "-") {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (fs::exists(status) && !replaces_) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!replaces_ || access(path.c_str(), W_OK) == 0) {
    // A symbolic link stays one.
    target_ = replaces_ ? fs::canonical(path) : fs::absolute(path);
    open_temporary(least_bytes);
  }
  if (descriptor_ < 0) throw InvalidArgument(fmt::format("cannot write {}: {}", name_, std::strerror(errno)));
  if (replaces_ && !temporary_.empty()) fchmod(descriptor_, static_cast<mode_t>(status.permissions()));
}

OutputFile::OutputFile(std::string path, const std::string& unfinished_path)
    : name_(std::move(path)), descriptor_(open(unfinished_path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw Error(
        fmt::format("cannot join in writing {}: {}; all ranks need the same file system", name_, std::strerror(errno)));
  }
  std::error_code ignored;
  replaces_ = fs::is_regular_file(name_, ignored);
  remove_on_signal(nullptr);
}

void OutputFile::open_temporary(double least_bytes) {
  const fs::path folder = fs::path(target_).parent_path();
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  if (!unknown && space.capacity > 0 && least_bytes > static_cast<double>(space.available)) {
    throw Error(fmt::format("cannot write {}: it needs at least {:.4g} GB, and its disk has {:.4g} GB free", name_,
                            least_bytes / 1e9, static_cast<double>(space.available) / 1e9));
  }
  for (int attempt = 0;; ++attempt) {
    temporary_ = folder / fmt::format(".mvnsim-{}-{}.part", getpid(), attempt);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 || errno != EEXIST) break;
  }
  is_unfinished_ = descriptor_ >= 0;
  if (is_unfinished_) remove_on_signal(temporary_.c_str());
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (is_unfinished_) unlink(temporary_.c_str());
  remove_on_signal(nullptr);
}

void OutputFile::probe(const std::string& path) {
  std::error_code ignored;
  // The reader of a pipe would take this for the end.
  if (!path.empty() && !fs::is_fifo(path, ignored)) const OutputFile trial(path, 0);
}

const std::string& OutputFile::unfinished_path() const {
  if (!is_unfinished_)
    throw InvalidArgument(fmt::format("several ranks cannot write {}: it is no ordinary file", name_));
  return temporary_;
}

void OutputFile::claim(std::int64_t offset, std::int64_t bytes) {
  if (lseek(descriptor_, offset, SEEK_SET) != offset) fail();
  // Without a lock an NFS client writes whole pages, over its neighbours' bytes. Other file systems may refuse one.
  [[maybe_unused]] const int refused = bytes > 0 ? lockf(descriptor_, F_TLOCK, bytes) : 0;
}

void OutputFile::fail() const { throw Error(fmt::format("cannot write {}: {}", name_, std::strerror(errno))); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::overwrite_start(std::string_view bytes) {
  if (lseek(descriptor_, 0, SEEK_SET) != 0) fail();
  write(bytes);
}

void OutputFile::commit() {
  // A power cut must not leave the old file replaced by one that never reached the disk.
  if (replaces_ && fsync(descriptor_) != 0) fail();
  const int closed = close(descriptor_);
  descriptor_ = -1;
  if (closed != 0) fail();
  if (is_unfinished_ && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  is_unfinished_ = false;
}

}  // namespace mvnsim::io
