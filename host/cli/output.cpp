#include "host/cli/output.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {

Output::Output(const Options& options, Kind kind) : options_(options) {
  refuse_overwriting(options);
  const std::string& path = options.output;
  const std::string ending = io::folded_name(std::filesystem::path(path).extension());
  if (kind != Kind::array && (ending == ".json" || (path == "-" && kind == Kind::report))) {
    report_file_.emplace(path, 0);
  } else if (!path.empty() && (kind == Kind::report || (ending != ".csv" && ending != ".npy" && path != "-"))) {
    throw InvalidArgument(
        fmt::format("cannot write this result to '{}'; end the name in {}, or use - for standard output", path,
                    kind == Kind::report  ? ".json"
                    : kind == Kind::array ? ".csv or .npy"
                                          : ".csv, .npy or .json"));
  }
  device_ = open_device(options);
}

void Output::start_array(io::ArrayShape shape) {
  if (options_.is_float32()) {
    floats_.emplace(options_.output, std::move(shape));
  } else {
    doubles_.emplace(options_.output, std::move(shape));
  }
}

void Output::write(MatrixView<const double> rows) {
  if (doubles_) doubles_->write(rows);
  if (!floats_) return;
  const std::vector<float> rounded(rows.data(), rows.data() + rows.size());
  floats_->write({rounded.data(), rows.rows(), rows.cols()});
}

void Output::finish(Report report, const std::function<void(Report&)>& arrange, std::optional<std::uint64_t> seed) {
  if (doubles_) doubles_->commit();
  if (floats_) floats_->commit();
  if (wants_array()) report["output"] = options_.output;
  add_provenance(report, device_, dtype_name<double>, seed);
  if (report_file_) {
    erase_bar();
    report_file_->write(json_text(report));
    report_file_->commit();
    if (options_.output == "-") return;
  }
  if (!options_.json) {
    for (const char* key : {"format", "format_version", "epsilon", "dtype", "version", "stream_version"})
      report.erase(key);
    for (const char* key : {"skipped_rows", "missing_cells", "incomplete_rows", "em_iterations"}) {
      if (report.contains(key) && report[key] == 0) report.erase(key);
    }
    if (report_file_) report["output"] = options_.output;
    if (arrange) arrange(report);
  }
  print(report, options_, 6);
}

void tabulate(Report& report, const std::vector<std::string>& keys) {
  Report lines = Report::array();
  for (const Report& name : report["names"]) {
    Report line{{"name", name}};
    for (const std::string& key : keys) {
      const Report& value = report[key][lines.size()];
      line.update(value.is_array()    ? Report{{"low", value[0]}, {"high", value[1]}}
                  : value.is_object() ? value
                                      : Report{{key, value}});
    }
    lines.push_back(std::move(line));
  }
  Report arranged;
  for (const auto& [key, value] : report.items()) {
    if (key == keys.front()) arranged["variables"] = lines;
    if (key != "names" && !std::ranges::contains(keys, key)) arranged[key] = std::move(value);
  }
  report = std::move(arranged);
}

}  // namespace mvnsim::cli
