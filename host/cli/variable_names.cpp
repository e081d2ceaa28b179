#include "host/cli/variable_names.hpp"

#include <fmt/format.h>

namespace mvnsim::cli {

std::vector<std::string> names_or_numbered(std::vector<std::string> names, Index count, std::string_view stem) {
  names.resize(count);
  for (Index j = 0; j < count; ++j) {
    if (names[j].empty()) names[j] = fmt::format("{}{}", stem, j + 1);
  }
  return names;
}

std::vector<std::string> entry_names(const std::vector<std::string>& names, const std::string& prefix) {
  std::vector<std::string> entries;
  for (const std::string& row : names) {
    for (const std::string& column : names) entries.push_back(fmt::format("{}{}_{}", prefix, row, column));
  }
  return entries;
}

}  // namespace mvnsim::cli
