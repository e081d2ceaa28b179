#include "host/io/text_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <optional>
#include <set>

#include "host/io/names.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

using Kind = Cell::Kind;

/// A column holds data if it has numbers, unless it has more text. One text that stands again and again is rather a
/// code for a missing value.
std::vector<Column> classify_columns(Records rows, Index width) {
  std::vector<Index> numbers(width);
  std::vector<Index> texts(width);
  std::vector<std::set<std::string_view>> kinds_of_text(width);
  for (const Record& row : rows) {
    for (Index j = 0; j < width && row.width() == width && !row.comment; ++j) {
      const Kind kind = row.cells[j].kind;
      if (kind != Kind::missing) ++(kind == Kind::text ? texts : numbers)[j];
      if (kind == Kind::text && kinds_of_text[j].size() < 2) kinds_of_text[j].insert(row.text[j]);
    }
  }
  std::vector<Column> columns(width);
  for (Index j = 0; j < width; ++j) {
    columns[j].is_data = numbers[j] > 0 && (numbers[j] >= texts[j] || kinds_of_text[j].size() == 1);
  }
  return columns;
}

bool has_names(const Record& record, const std::vector<std::string>& names) {
  std::set<std::string> cells;
  for (const std::string& text : record.text) cells.insert(folded_name(text));
  return !names.empty() &&
         std::ranges::all_of(names, [&](const auto& name) { return cells.contains(folded_name(name)); });
}

bool is_integer(const std::string& text) {
  return !text.empty() && text.find_first_not_of("-0123456789") == std::string::npos;
}

bool ascends(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

/// Whether the numbers of a record count up like pandas' default names, 0, 1, 2, or like years.
bool counts_up(const Record& record) {
  std::vector<double> values;
  for (Index j = 0; j < record.width(); ++j) {
    if (record.cells[j].kind != Kind::number) continue;
    if (!is_integer(record.text[j]) || (!values.empty() && record.cells[j].value != values.back() + 1)) return false;
    values.push_back(record.cells[j].value);
  }
  return !values.empty() && (values[0] == 0 || (values.size() > 1 && values[0] >= 1000));
}

/// Whether, below a whole number in the first record, some column has none.
bool has_decimals_below(Records records) {
  for (Index j = 0; j < records[0].width(); ++j) {
    const auto is_decimal = [&](const Record& row) {
      return row.comment || (j < row.width() && !is_integer(row.text[j]));
    };
    if (is_integer(records[0].text[j]) && std::ranges::all_of(records.subspan(1), is_decimal)) return true;
  }
  return false;
}

/// Whether the first record's numbers ascend, as ages or doses would, and each lies far from all those below it.
bool stands_apart(Records records) {
  constexpr double far = 4;
  std::vector<double> heads;
  for (Index j = 0; j < records[0].width(); ++j) {
    if (records[0].cells[j].kind != Kind::number) continue;
    const double head = heads.emplace_back(records[0].cells[j].value);
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const Record& row : records.subspan(1)) {
      if (j >= row.width() || row.cells[j].kind != Kind::number) continue;
      count += 1;
      sum += row.cells[j].value - head;
      squares += std::pow(row.cells[j].value - head, 2);
    }
    if (count < 5 || !(sum * sum > far * far * (count * squares - sum * sum))) return false;
  }
  return heads.size() > 1 && ascends(heads);
}

/// Whether the first record, although it has numbers, is the header.
bool is_numeric_header(const std::string& file, Records records, const TableOptions& options) {
  if (records.size() < 2) return false;
  const Record& first = records[0];
  const Record& second = records[1];
  const auto has_label = [](const Record& record) { return !record.text[0].empty(); };
  const bool no_corner = first.text[0].empty() && std::ranges::all_of(records.subspan(1), has_label);
  const bool repeats_labels = options.is_parameter && first.cells[0].kind != Kind::number && first.width() > 1 &&
                              first.text[1] == second.text[0];
  const bool only_one_quoted = first.quoted && !second.quoted && std::ranges::all_of(first.text, is_integer);
  if (has_names(first, options.names) || repeats_labels || only_one_quoted ||
      (no_corner && (second.cells[0].kind == Kind::text || counts_up(first)))) {
    return true;
  }
  if (options.is_parameter) {
    // No covariance starts with 0, 1, and a mean's length tells.
    return counts_up(first) && first.text[0] == "0" && (first.width() > 1 || has_decimals_below(records));
  }
  const bool counts_alone = first.count(Kind::number) > 2 && !counts_up(second);
  if (!stands_apart(records) && !(counts_up(first) && (counts_alone || has_decimals_below(records)))) return false;
  throw InvalidArgument(
      fmt::format("{}, line {} could be data or the names of the columns; say which with --header or "
                  "--no-header",
                  file, first.line + 1));
}

/// The first row of data. Titles and headers have text, and no numbers or the wrong width. A row of NA is data.
Records::iterator find_data(const std::string& file, Records records, Index width, const TableOptions& options) {
  const auto start = std::ranges::find_if(records, [&](const Record& record) {
    const Index numbers = record.count(Kind::number) + record.count(Kind::formatted);
    return !record.comment && (record.count(Kind::text) == 0 || (numbers > 0 && record.width() == width));
  });
  const bool header_above =
      start != records.begin() && start[-1].width() == width && start[-1].cells.back().kind == Kind::text;
  const bool header_here =
      !header_above &&
      (options.has_header ? *options.has_header : is_numeric_header(file, {start, records.end()}, options));
  return header_here ? start + 1 : start;
}

/// The whole numbers of a column; nothing if it has any other cell.
std::optional<std::vector<double>> whole_numbers(Records rows, Index j) {
  std::vector<double> values;
  for (const Record& row : rows) {
    if (row.comment || j >= row.width()) continue;
    if (row.cells[j].value != std::trunc(row.cells[j].value)) return std::nullopt;
    values.push_back(row.cells[j].value);
  }
  return values;
}

/// Without separators that trail beyond the table's width.
Index header_width(const Record& record, Index width) {
  Index cells = record.width();
  while (cells > width && record.text[cells - 1].empty()) --cells;
  return cells;
}

/// How many columns a header leaves unnamed on the left: 0, or 1 for R's row names. Nothing if it is no header.
std::optional<Index> header_offset(const Record& record, Records rows, const TextLayout& layout) {
  const Index width = std::ssize(layout.columns);
  // A title is one cell, unless spaces separate the cells.
  const auto first = width > 2 ? whole_numbers(rows, 0) : std::nullopt;
  const bool numbered = first && (layout.separator != ' ' || ascends(*first));
  const bool has_row_names = !layout.columns[0].is_data || (record.quoted && rows[0].quoted) || numbered;
  if (record.width() + 1 == width && has_row_names && !record.comment) return 1;
  // A title that a spreadsheet padded with separators fills only its first cell.
  const bool padded =
      width > 1 && std::all_of(record.text.begin() + 1, record.text.end(), std::mem_fn(&std::string::empty));
  return header_width(record, width) == width && !padded ? std::optional<Index>(0) : std::nullopt;
}

/// Units stand in brackets, are well known, or repeat, which names do not.
bool looks_like_units(const Record& record) {
  static const std::set<std::string> known{"",   "-",  "%",  "kg", "g", "mg",  "lb", "km", "m",
                                           "cm", "mm", "ml", "l",  "s", "min", "h",  "°c"};
  const auto is_unit = [](const std::string& text) {
    return text.starts_with('(') || text.starts_with('[') || known.contains(folded_name(text));
  };
  std::set<std::string> seen;
  return std::ranges::all_of(record.text, is_unit) ||
         std::ranges::any_of(record.text, [&](const auto& text) { return !text.empty() && !seen.insert(text).second; });
}

/// The nearest line above the rows that fits them: one with the expected names if there is one, and units or a comment
/// last.
const Record* find_header(Records above, Records rows, const TextLayout& layout, const TableOptions& options) {
  const Record* best = nullptr;
  int best_rank = 0;
  for (const Record& record : above) {
    const int rank = has_names(record, options.names) ? 4
                     : record.comment                 ? (&record == &above.back() ? 1 : -1)
                     : looks_like_units(record)       ? 2
                                                      : 3;
    if (rank >= best_rank && header_offset(record, rows, layout)) {
      best = &record;
      best_rank = rank;
    }
  }
  return best;
}

void name_columns(const Record& header, Records rows, TextLayout& layout, bool is_parameter) {
  const Index width = std::ssize(layout.columns);
  const Index names = header_width(header, width);
  for (Index j = 0; j < names; ++j) layout.columns[j + width - names].name = header.text[j];
  Column& first = layout.columns.front();
  if (first.name.starts_with('#')) first.name.erase(0, 1);
  // R and pandas leave row names without a heading, and a covariance's row names repeat its header.
  if (width > 1 &&
      (first.name.empty() || first.name == "Unnamed: 0" ||
       (is_parameter && layout.columns[1].name == rows[0].text[0] && header.cells[0].kind != Kind::number))) {
    first.is_data = false;
  }
}

void report_skipped_columns(const std::string& file, Records rows, TextLayout& layout, const Notes& note) {
  for (Index j = 0; j < std::ssize(layout.columns); ++j) {
    Column& column = layout.columns[j];
    const auto has = [&](auto test) {
      return std::ranges::any_of(rows, [&](const Record& row) { return !row.comment && j < row.width() && test(row); });
    };
    if (column.is_data) continue;
    if (has([&](const Record& row) { return row.cells[j].kind != Kind::missing; })) {
      note(fmt::format("{}: column {}{} holds labels or row names", file, j + 1,
                       column.name.empty() ? "" : " (" + column.name + ")"));
      if (layout.label_column < 0) layout.label_column = j;
    } else {
      // Its values may only start later.
      column.is_data = !column.name.empty() || has([&](const Record& row) { return !row.text[j].empty(); });
    }
  }
}

/// Whole numbers under a heading such as `id`, `cow_id` or `date`, or that count the rows under one such as `obs`.
bool holds_identifiers(const std::string& heading, Records rows, Index j) {
  const auto values = whole_numbers(rows, j);
  if (!values) return false;
  const std::string name = folded_name(heading);
  const std::size_t last_word = name.find_last_of("_ .-") + 1;
  const bool camel_case = heading.size() > 2 && (heading.ends_with("Id") || heading.ends_with("ID")) &&
                          std::islower(static_cast<unsigned char>(heading[heading.size() - 3])) != 0;
  if (name.substr(last_word) == "id" || camel_case || name == "date" || name == "timestamp") return true;
  const std::set<std::string> counters{"index", "row", "rownames", "obs", "observation", "case", "no", "no.", "nr"};
  return counters.contains(name) && ascends(*values);
}

void skip_identifiers(const std::string& file, Records rows, TextLayout& layout, const TableOptions& options) {
  for (Index j = 0; j < std::ssize(layout.columns); ++j) {
    Column& column = layout.columns[j];
    if (!column.is_data || !holds_identifiers(column.name, rows, j)) continue;
    if (std::ranges::any_of(options.names, [&](const auto& name) { return equal_but_for_case(name, column.name); }))
      continue;
    column.is_data = false;
    options.note(fmt::format("{}: column {} ({}) holds identifiers, and is used only where it is chosen", file, j + 1,
                             column.name));
  }
}

}  // namespace

TextLayout find_layout(const std::string& file, const std::vector<std::string>& lines, const TableOptions& options) {
  const TextSample sample = split_sample(lines, options.expects_one_column);
  if (sample.width == 0) throw InvalidArgument(fmt::format("{} has no rows of plain numbers", file));
  const Records records = sample.records;
  const auto start = find_data(file, records, sample.width, options);
  const Records above(records.begin(), start);
  const Records rows(start, records.end());
  if (rows.empty()) throw InvalidArgument(fmt::format("{} has no rows below its header", file));

  TextLayout layout{sample.separator, rows.front().line, classify_columns(rows, sample.width)};
  const Record* header = options.has_header.value_or(true) ? find_header(above, rows, layout, options) : nullptr;
  if (header != nullptr) name_columns(*header, rows, layout, options.is_parameter);
  for (const Record& record : above) {
    // Text that is taken for a header might be a damaged first row, so that is said too where it has digits in front.
    if (&record == header && !record.comment && record.count(Kind::text) > 0 &&
        record.text.back().find_first_of("-0123456789") == 0) {
      options.note(fmt::format("{}: line {} is taken as the header", file, record.line + 1));
    } else if (&record != header && !record.comment) {
      options.note(fmt::format("{}: line {} is above the table, and was skipped", file, record.line + 1));
    }
  }
  report_skipped_columns(file, rows, layout, options.note);
  if (!options.is_parameter) skip_identifiers(file, rows, layout, options);
  if (std::ranges::none_of(layout.columns, &Column::is_data)) {
    throw InvalidArgument(fmt::format("{} has no column of numbers", file));
  }
  layout.numbers = find_number_style(file, rows, layout.columns, layout.separator);
  return layout;
}

}  // namespace mvnsim::io
