// Where the result of a statistical command goes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/cli/report.hpp"
#include "host/io/array_writer.hpp"

namespace mvnsim::cli {

/// -o FILE.json gets the report. A command that has an array writes that to .csv, .npy or `-`.
class Output {
 public:
  enum class Kind { report, report_or_array, array };

  /// Refuses a bad name before the work.
  Output(const Options& options, Kind kind);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool wants_json() const { return options_.json || report_file_; }
  [[nodiscard]] bool wants_array() const { return !options_.output.empty() && !report_file_; }

  void start_array(io::ArrayShape shape);
  /// Takes contiguous rows.
  void write(MatrixView<const double> rows);

  /// Completes the file, and prints. `arrange` may change what a reader sees, but not the JSON.
  void finish(Report report, const std::function<void(Report&)>& arrange = {},
              std::optional<std::uint64_t> seed = std::nullopt);

 private:
  const Options& options_;
  std::optional<io::OutputFile> report_file_;
  Device device_;
  std::optional<io::ArrayWriter<double>> doubles_;
  std::optional<io::ArrayWriter<float>> floats_;
};

/// Replaces `names`, and the lists under these keys, by a table with a line for each variable. A pair is an interval.
void tabulate(Report& report, const std::vector<std::string>& keys);

}  // namespace mvnsim::cli
