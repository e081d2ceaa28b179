#include "host/io/triangle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/io/text_sample.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim::io {
namespace {

Index filled(const Record& record) { return record.width() - record.count(Cell::Kind::missing); }

/// The last records, as far back as each has numbers, and `growth` more cells than the one before.
Records staircase(Records records, Index growth) {
  const auto has_numbers = [&](Index i) { return records[i].count(Cell::Kind::number) > 0; };
  Index first = std::ssize(records) - 1;
  while (first > 0 && has_numbers(first - 1) && filled(records[first]) == filled(records[first - 1]) + growth) --first;
  return records.subspan(first);
}

struct Row {
  Index line;
  std::vector<std::string> cells{};  ///< Those that are not missing.
};

/// Each on one line.
std::vector<Row> split_rows(const std::vector<std::string>& lines, Index first, char separator) {
  std::vector<Row> rows;
  for (Index i = first; i < std::ssize(lines); ++i) {
    RecordSplitter splitter(separator);
    if (is_comment(lines[i]) || (splitter.add_line(lines[i]) && splitter.is_blank())) continue;
    Row& row = rows.emplace_back(Row{i});
    for (Index j = 0; j < splitter.size(); ++j) {
      if (parse_cell(splitter[j]).kind != Cell::Kind::missing) row.cells.emplace_back(splitter[j]);
    }
  }
  return rows;
}

std::string joined(const std::vector<std::string>& cells, char separator) {
  std::string line;
  for (const std::string& cell : cells) {
    const bool is_bare = cell.find_first_of(std::string{separator, '"', '\t', '#'}) == std::string::npos;
    line += (line.empty() ? "" : std::string(1, separator)) + (is_bare ? cell : io::quoted(cell));
  }
  return line;
}

}  // namespace

Triangle pad_triangle(std::vector<std::string>& lines, InputFile& file) {
  TextSample sample = split_sample(lines, false);
  std::erase_if(sample.records, [](const Record& record) { return record.comment; });
  const Records records = sample.records;
  if (records.size() < 2) return Triangle::none;
  const bool lower = filled(records.back()) > filled(records[records.size() - 2]);
  const Records stairs = staircase(records, lower ? 1 : -1);
  const auto is_numeric = [](const Record& record) {
    return record.count(Cell::Kind::number) > record.count(Cell::Kind::text);
  };
  // Only a header, which may be numbers, and titles stand above a triangle.
  const Records above = records.first(records.size() - stairs.size());
  if (stairs.size() < 2 || (lower && filled(stairs[0]) > 2) || std::ranges::count_if(above, is_numeric) > 1) {
    return Triangle::none;
  }

  for (Index more = 0; more < 2 * max_dim; ++more) {
    const auto line = file.read_line();
    if (!line) break;
    lines.emplace_back(*line);
  }
  std::vector<Row> rows = split_rows(lines, stairs[0].line, sample.separator);
  const Index p = std::ssize(rows);
  const Index labels = std::ssize((lower ? rows.front() : rows.back()).cells) - 1;
  for (Index i = 0; i < p; ++i) {
    if (labels < 0 || labels > 1 || std::ssize(rows[i].cells) != labels + (lower ? i + 1 : p - i))
      return Triangle::none;
  }
  if (!above.empty()) {
    // A square matrix with a gap or two can end in a staircase, but its first row is no header.
    const Record& header = above.back();
    const auto counts_from = [&](Index first) {
      for (Index j = 0; j < p; ++j) {
        if (header.width() < p || header.text[header.width() - p + j] != std::to_string(first + j)) return false;
      }
      return true;
    };
    if (is_numeric(header) && !counts_from(0) && !counts_from(1)) return Triangle::none;
    if (sample.separator != ' ' && filled(header) == p + labels + 1) {
      throw InvalidArgument(fmt::format("{} has more names than rows; a triangle needs its diagonal", file.name()));
    }
  }
  check_dimension(p);
  for (Row& row : rows) {
    row.cells.insert(lower ? row.cells.end() : row.cells.begin() + labels, p + labels - row.cells.size(), "0");
    lines[row.line] = joined(row.cells, sample.separator);
    row.cells = {};
  }
  return lower ? Triangle::lower : Triangle::upper;
}

}  // namespace mvnsim::io
