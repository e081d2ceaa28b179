// The results of a CLT study at one size, as `clt` and `study` report them.
#pragma once

#include <optional>
#include <string>

#include "host/cli/report.hpp"
#include "host/io/output_file.hpp"
#include "host/results/clt_json.hpp"

namespace mvnsim::cli {

/// Says, once for each kind, why a number is missing or rests on fewer replicates.
void note_gaps(const CltStudy& study, Index rank, const std::string& label);

/// The file of -o, which is opened before the work so that a bad name fails at once.
class ResultFile {
 public:
  explicit ResultFile(const std::string& path);

  /// JSON gets the whole report. CSV gets a line for each record, with a column for each estimate and for its error.
  void write(const Report& report, const Report& records);

 private:
  bool is_json_ = false;
  std::optional<io::OutputFile> file_;
};

}  // namespace mvnsim::cli
