#include "host/cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

#include "host/cli/terminal.hpp"

namespace mvnsim::cli {
namespace {

using Cells = std::vector<std::vector<std::string>>;

bool is_estimate(const Report& value) { return value.is_object() && value.contains("se"); }

/// The digits that its standard error leaves, and that in brackets, in units of the last one.
std::string estimate_text(const Report& estimate) {
  const double value = estimate["value"];
  const double se = estimate["se"].is_null() ? 0 : estimate["se"].get<double>();
  if (!(se > 0 && std::isfinite(se))) return fmt::format("{:.4g}", value);
  const auto last_place = static_cast<int>(std::floor(std::log10(se))) - 1;
  if (last_place > 0 || last_place < -9) return fmt::format("{:.4g} +- {:.2g}", value, se);
  return fmt::format("{:.{}f}({:.0f})", value, -last_place, se / std::pow(10, last_place));
}

std::string scalar_text(const Report& value, int digits) {
  if (is_estimate(value)) return estimate_text(value);
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float() && std::isnan(value.get<double>())) return "nan";
  if (value.is_number_float()) return fmt::format("{:.{}g}", value.get<double>(), digits);
  return value.is_null() ? "-" : value.dump();
}

std::vector<std::string> row_cells(const Report& values) {
  std::vector<std::string> cells;
  for (std::size_t j = 0; j < std::min(values.size(), max_shown); ++j) cells.push_back(scalar_text(values[j], 6));
  if (values.size() > max_shown) cells.emplace_back("...");
  return cells;
}

/// Numbers go to the right of their columns, and text to the left.
std::vector<std::string> align(const Cells& cells, const std::vector<bool>& is_text) {
  std::vector<std::size_t> widths;
  for (const auto& row : cells) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], row[j].size());
  }
  std::vector<std::string> lines;
  for (const auto& row : cells) {
    std::string& line = lines.emplace_back();
    for (std::size_t j = 0; j < row.size(); ++j) {
      line += j < is_text.size() && is_text[j] ? fmt::format("{:<{}}  ", row[j], widths[j])
                                               : fmt::format("{:>{}}  ", row[j], widths[j]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::vector<std::string> record_lines(const Report& records, int digits) {
  Cells cells(1);
  std::vector<bool> is_text;
  for (const Report& record : records) {
    for (const auto& [key, value] : record.items()) {
      if ((value.is_object() && !is_estimate(value)) || std::ranges::contains(cells.front(), key)) continue;
      cells.front().push_back(key);
      is_text.push_back(value.is_string());
    }
  }
  for (const Report& record : records) {
    std::vector<std::string> row;
    for (const std::string& key : cells.front())
      row.push_back(record.contains(key) ? scalar_text(record[key], digits) : "");
    cells.push_back(std::move(row));
  }
  return align(cells, is_text);
}

Cells array_cells(const Report& values) {
  if (values.empty() || !values.front().is_array()) return {row_cells(values)};
  Cells cells;
  for (std::size_t i = 0; i < std::min(values.size(), max_shown); ++i) cells.push_back(row_cells(values[i]));
  if (values.size() > max_shown) cells.push_back({"..."});
  return cells;
}

bool is_records(const Report& value) {
  return value.is_object() || (value.is_array() && !value.empty() && value.front().is_object());
}

std::string readable(const Report& report, int record_digits) {
  // All vectors and matrices share their columns, so that values stand under their names.
  std::size_t key_width = 0;
  Cells arrays;
  for (const auto& [key, value] : report.items()) {
    key_width = std::max(key_width, key.size());
    if (value.is_array() && !is_records(value)) std::ranges::move(array_cells(value), std::back_inserter(arrays));
  }
  const std::vector<std::string> array_lines = align(arrays, {});
  auto next_array_line = array_lines.begin();

  std::string text;
  for (const auto& [key, value] : report.items()) {
    std::string_view label = key;
    const auto add = [&](const std::string& line) {
      text += fmt::format("{:<{}}  {}\n", std::exchange(label, ""), key_width, line);
    };
    if (is_records(value)) {
      text += key + '\n';
      for (const std::string& line : record_lines(value.is_object() ? Report::array({value}) : value, record_digits)) {
        text += "  " + line + '\n';
      }
    } else if (value.is_array()) {
      for (std::size_t left = array_cells(value).size(); left > 0; --left) add(*next_array_line++);
    } else {
      add(scalar_text(value, key.ends_with("second") || key.ends_with("seconds") || key.ends_with("_gb") ? 3 : 15));
    }
  }
  return text;
}

}  // namespace

Report to_report(VectorView<const double> values) {
  Report list = Report::array();
  for (Index i = 0; i < values.size(); ++i) list.push_back(values[i]);
  return list;
}

Report to_report(MatrixView<const double> values) {
  Report rows = Report::array();
  for (Index i = 0; i < values.rows(); ++i) {
    rows.push_back(to_report(VectorView<const double>(&values(i, 0), values.cols(), values.strides().col)));
  }
  return rows;
}

void add_fields(Report& report, const results::Fields& fields) {
  for (const results::Field& field : fields) {
    report[field.name] = field.axes == 0   ? field.value
                         : field.axes == 1 ? to_report(VectorView<const double>(field.array.data(), field.array.rows()))
                                           : to_report(field.array);
  }
}

Report to_report(const DeviceInfo& device) {
  return {{"device", device.id},
          {"name", device.name},
          {"kernels", device.kernels},
          {"memory_gb", static_cast<double>(device.memory_bytes) / 1e9},
          {"details", device.details}};
}

void add_provenance(Report& report, Device device, const char* dtype, std::optional<std::uint64_t> seed) {
  if (seed) report["seed"] = *seed;
  report["device"] = device.info().id;
  report["dtype"] = dtype;
  report["version"] = version();
  report["stream_version"] = stream_version;
}

std::string json_text(const Report& report) {
  return report.dump(-1, ' ', false, Report::error_handler_t::replace) + '\n';
}

void print(const Report& report, const Options& options, int record_digits) {
  if (is_silent()) return;
  const std::string text = options.json ? json_text(report) : readable(report, record_digits);
  erase_bar();
  std::FILE* const stream = options.output == "-" ? stderr : stdout;
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw Error(fmt::format("cannot write the result: {}", std::strerror(errno)));
  }
}

}  // namespace mvnsim::cli
