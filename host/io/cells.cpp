#include "host/io/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <new>

namespace mvnsim::io {
namespace {

bool parse_number(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return false;
  // It rounds to zero or infinity, and from_chars does not say which.
  if (error == std::errc::result_out_of_range) value = std::strtod(std::string(text).c_str(), nullptr);
  return true;
}

}  // namespace

std::string quoted(std::string_view text) {
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

Cell parse_cell(std::string_view text) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const auto number = [](double value, char mark) {
    return Cell{std::isnan(value) ? Cell::Kind::missing : Cell::Kind::number, value, mark};
  };
  double value = 0;
  if (parse_number(text, value)) return number(value, text.contains('.') ? '.' : '\0');

  for (const std::string_view missing : {"", "NA", "N/A", "#N/A", "NULL", "None", "<NA>", ".", "?"}) {
    if (equal_but_for_case(text, missing)) return {Cell::Kind::missing, nan, '\0'};
  }
  fmt::basic_memory_buffer<char, 64> plain;
  std::string_view rest = text;
  if (constexpr std::string_view minus_sign = "−"; rest.starts_with(minus_sign)) {
    plain.push_back('-');
    rest.remove_prefix(minus_sign.size());
  } else if (rest.starts_with('+') && !rest.starts_with("+-")) {
    rest.remove_prefix(1);
  }
  plain.append(rest);
  char* const mark = std::find_if(plain.begin(), plain.end(), [](char c) { return c == '.' || c == ','; });
  const char decimal_mark = mark != plain.end() ? *mark : '\0';
  if (decimal_mark == ',' && mark + 1 != plain.end()) *mark = '.';
  if (parse_number({plain.data(), plain.size()}, value)) return number(value, decimal_mark);

  // The bytes are those of €, £ and the no-break spaces.
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view symbols = "0123456789+-.,%$() '\xE2\x82\xAC\xC2\xA3\xA0\x80\xAF";
  const bool is_date = text.find('-', 2) != std::string_view::npos || std::ranges::count(text, '.') == 2;
  const bool formatted = text.find_first_of(digits) != std::string_view::npos &&
                         text.find_first_not_of(symbols) == std::string_view::npos && !is_date;
  return {formatted ? Cell::Kind::formatted : Cell::Kind::text, nan, '\0'};
}

RecordSplitter::RecordSplitter(char separator) : separator_(separator) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
}

RecordSplitter::~RecordSplitter() { csv_free(&parser_); }

bool RecordSplitter::add_line(std::string_view line) {
  if (complete_) {
    text_.clear();
    ends_.clear();
  }
  complete_ = false;
  line_.assign(line);
  line_ += '\n';
  if (separator_ == ' ') std::ranges::replace(line_, '\t', ' ');
  const auto on_cell = [](void* data, std::size_t size, void* splitter) {
    auto& self = *static_cast<RecordSplitter*>(splitter);
    const std::string_view cell = trim({static_cast<const char*>(data), size});
    if (cell.empty() && self.separator_ == ' ') return;
    self.text_ += cell;
    self.ends_.push_back(self.text_.size());
  };
  const auto on_end = [](int /*terminator*/, void* splitter) {
    static_cast<RecordSplitter*>(splitter)->complete_ = true;
  };
  if (csv_parse(&parser_, line_.data(), line_.size(), on_cell, on_end, this) != line_.size()) throw std::bad_alloc();
  return complete_;
}

}  // namespace mvnsim::io
