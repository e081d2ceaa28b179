// A file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mvnsim::io {

/// Writes to a temporary file beside the target, which commit() renames. Without that, or on SIGINT, SIGTERM or SIGHUP,
/// the temporary file is removed and the target stays as it was. Standard output ("-"), pipes and devices are written
/// directly. One may exist at a time. Failures throw, with the path and the system's reason.
class OutputFile {
 public:
  /// Refuses at once if the disk lacks room for `least_bytes`.
  OutputFile(const std::string& path, double least_bytes);
  /// Joins in the file that another process has begun. commit() then only sends these writes to the disk.
  OutputFile(std::string path, const std::string& unfinished_path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws now what opening the file would throw later. An empty path is no file.
  static void probe(const std::string& path);

  /// For other processes to join in. Throws InvalidArgument if this is not an ordinary file.
  [[nodiscard]] const std::string& unfinished_path() const;
  /// The next writes fill these bytes, while other processes fill others.
  void claim(std::int64_t offset, std::int64_t bytes);

  void write(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void commit();

 private:
  void open_temporary(double least_bytes);
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  bool replaces_ = false;
  bool is_unfinished_ = false;
  int descriptor_ = -1;
};

}  // namespace mvnsim::io
