#include "host/cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/io/cells.hpp"
#include "host/io/names.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/parent.hpp"

namespace mvnsim::cli {
namespace {

/// Moves the decimal point in the text itself, because a double would round numbers above 2^53.
std::optional<std::uint64_t> parse_exactly(std::string text) {
  std::erase(text, '_');
  int exponent = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string::npos) {
    const char* const begin = text.c_str() + e + (text[e + 1] == '+' ? 2 : 1);
    const auto [end, error] = std::from_chars(begin, text.c_str() + text.size(), exponent);
    if (error != std::errc() || *end != '\0' || exponent < 0 || exponent > 30) return std::nullopt;
    text.resize(e);
  } else if (text.contains('.')) {
    return std::nullopt;  // 1.000 is a thousand to many people.
  }
  if (text.find_first_of("0123456789") == std::string::npos) return std::nullopt;
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    text.erase(std::max(text.find_last_not_of('0'), point) + 1);
    text.erase(point, 1);
    exponent -= static_cast<int>(text.size() - point);
  }
  if (exponent < 0) return std::nullopt;
  text.append(exponent, '0');
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.c_str(), text.c_str() + text.size(), value);
  return error == std::errc() && *end == '\0' ? std::optional(value) : std::nullopt;
}

}  // namespace

std::uint64_t parse_whole_number(std::string_view text, std::string_view option, std::uint64_t largest) {
  const auto value = parse_exactly(std::string(text));
  if (value && *value <= largest) return *value;
  throw InvalidArgument(fmt::format("{} must be a whole number from 0 to {}, written like 2500 or 2.5e3; '{}' is not",
                                    option, largest, text));
}

double parse_number(std::string_view text, std::string_view option) {
  const io::Cell cell = io::parse_cell(io::trim(text));
  if (cell.kind == io::Cell::Kind::number && std::isfinite(cell.value) && cell.decimal_mark != ',') return cell.value;
  throw InvalidArgument(fmt::format("{} must be a number, written like 12 or 0.05; '{}' is not", option, text));
}

std::vector<double> parse_numbers(std::string_view text, std::string_view option) {
  std::vector<double> numbers;
  for (const std::string& item : io::split(text, ','))
    numbers.push_back(parse_number(item, fmt::format("each of {}", option)));
  return numbers;
}

std::vector<Index> parse_sizes(std::string_view text) {
  std::vector<Index> sizes;
  for (const std::string& item : io::split(text, ',')) {
    sizes.push_back(static_cast<Index>(parse_whole_number(item, "each of --sizes", max_sample_size)));
  }
  return sizes;
}

}  // namespace mvnsim::cli
