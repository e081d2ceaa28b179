#include "host/io/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <unordered_map>

#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

class NameIndex {
 public:
  NameIndex(const std::vector<std::string>& names, std::string file) : names_(names), file_(std::move(file)) {
    for (Index i = 0; i < std::ssize(names); ++i) places_[folded_name(names[i])].push_back(i);
  }

  [[nodiscard]] std::optional<Index> find(const std::string& name) const {
    const auto found = places_.find(folded_name(name));
    if (found == places_.end()) return std::nullopt;
    std::vector<Index> places = found->second;
    if (places.size() > 1) std::erase_if(places, [&](Index i) { return names_[i] != name; });
    if (places.size() != 1) throw InvalidArgument(fmt::format("{} has the name '{}' more than once", file_, name));
    return places.front();
  }

 private:
  const std::vector<std::string>& names_;
  std::string file_;
  std::unordered_map<std::string, std::vector<Index>> places_;
};

Index parse_position(std::string_view text) {
  Index position = 0;
  return std::from_chars(text.data(), text.data() + text.size(), position).ptr == text.data() + text.size() ? position
                                                                                                            : 0;
}

}  // namespace

std::string folded_name(std::string name) {
  if (name.starts_with('\'')) name.erase(0, 1);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    std::string part(text.substr(begin, end - begin));
    part.erase(part.find_last_not_of(' ') + 1);
    parts.push_back(part.erase(0, part.find_first_not_of(' ')));
    begin = end + 1;
  }
  return parts;
}

std::vector<Index> select(const std::vector<std::string>& names, Index count, std::string_view list,
                          const std::string& owner, std::string_view noun) {
  std::vector<Index> all(count);
  std::iota(all.begin(), all.end(), 0);
  const NameIndex index(names, owner);

  std::vector<Index> chosen;
  for (const std::string& item : split(list, ',')) {
    const std::vector<std::string> ends = split(item, '-');
    const Index first = parse_position(ends.front());
    const Index last = parse_position(ends.back());
    if (ends.size() <= 2 && first >= 1 && first <= last && last <= count) {
      chosen.insert(chosen.end(), all.begin() + first - 1, all.begin() + last);
    } else if (const auto named = index.find(item)) {
      chosen.push_back(*named);
    } else {
      constexpr Index most_listed = 12;
      const std::string listed = names.empty()          ? " and have no names"
                                 : count <= most_listed ? fmt::format(", and named {}", fmt::join(names, ", "))
                                                        : "";
      throw InvalidArgument(
          fmt::format("{} has no {} '{}'; its {}s are numbered 1 to {}{}", owner, noun, item, noun, count, listed));
    }
  }
  return chosen;
}

std::vector<Index> select_columns(const Table& table, std::string_view list) {
  std::vector<Index> all(table.columns().size());
  std::iota(all.begin(), all.end(), 0);
  return select(table.names_of(all), std::ssize(all), list, table.name(), "column");
}

std::optional<std::vector<Index>> match_names(const std::vector<std::string>& wanted,
                                              const std::vector<std::string>& available, const std::string& file) {
  std::vector<Index> places(wanted.size());
  std::iota(places.begin(), places.end(), 0);
  if (!wanted.empty() && wanted == available) return places;

  const NameIndex index(available, file);
  places.clear();
  std::optional<std::string> absent;
  for (const std::string& name : wanted) {
    if (const auto place = index.find(name)) {
      places.push_back(*place);
    } else if (!absent) {
      absent = name;
    }
  }
  if (places.empty()) return std::nullopt;
  if (absent) {
    throw InvalidArgument(fmt::format("{} has some of the variables, but not '{}'", file, *absent));
  }
  return places;
}

}  // namespace mvnsim::io
