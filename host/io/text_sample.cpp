#include "host/io/text_sample.hpp"

#include <map>
#include <utility>

namespace mvnsim::io {
namespace {

using Kind = Cell::Kind;

/// The lines as one separator splits them, and how well.
struct Reading {
  Reading(const std::vector<std::string>& lines, char separator) : sample{separator} {
    RecordSplitter splitter(separator);
    Record record{};
    for (Index i = 0; i < std::ssize(lines); ++i) {
      const std::string_view line = lines[i];
      if (!splitter.is_inside_record()) record = {i, is_comment(line), line.starts_with('"')};
      if (record.comment) {
        RecordSplitter apart(line.contains(separator) ? separator : ' ');
        if (apart.add_line(line.substr(1))) add(record, apart);
      } else if (splitter.add_line(line)) {
        add(record, splitter);
      }
    }
    const auto most = std::ranges::max_element(widths, {}, [](const auto& entry) { return entry.second; });
    if (most != widths.end()) sample.width = most->first;
  }

  void add(Record record, const RecordSplitter& cells) {
    if (cells.is_blank()) return;
    for (Index j = 0; j < cells.size(); ++j) {
      record.text.emplace_back(cells[j]);
      record.cells.push_back(parse_cell(cells[j]));
    }
    numbers += record.count(Kind::number);
    others += record.count(Kind::text) + record.count(Kind::formatted);
    if (record.count(Kind::number) > 0) widths[record.width()] += record.count(Kind::number);
    sample.records.push_back(std::move(record));
  }

  [[nodiscard]] std::pair<Index, Index> score() const { return {numbers, -others}; }

  TextSample sample;
  std::map<Index, Index> widths;
  Index numbers = 0;
  Index others = 0;
};

bool is_one_column_of_numbers(const Reading& reading) {
  const auto is_plain = [](const Record& record) {
    return record.comment || record.cells[0].kind == Kind::number ||
           record.text[0].find_first_of(",\t|") == std::string::npos;
  };
  return reading.sample.width == 1 && reading.numbers > 1 && std::ranges::all_of(reading.sample.records, is_plain);
}

}  // namespace

// The separator that finds the most numbers wins, and then the one that leaves the least else. Labels contain spaces,
// so spaces win only where the others leave something irregular.
TextSample split_sample(const std::vector<std::string>& lines, bool one_column) {
  Reading best(lines, ';');
  if (one_column && is_one_column_of_numbers(best)) return std::move(best.sample);
  for (const char separator : {'\t', ',', '|'}) {
    const auto has_it = [&](const std::string& line) { return line.contains(separator); };
    if (std::ranges::none_of(lines, has_it)) continue;
    if (Reading other(lines, separator); other.score() > best.score()) best = std::move(other);
  }
  Reading spaces(lines, ' ');
  const bool irregular = best.sample.width <= 1 || best.widths.size() > 1 || spaces.others < best.others;
  return std::move(irregular && spaces.score() > best.score() && spaces.sample.width > 1 ? spaces : best).sample;
}

}  // namespace mvnsim::io
