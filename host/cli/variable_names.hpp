// The names that results give their variables.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::cli {

/// x1, x2 and so on stand in for missing names.
std::vector<std::string> names_or_numbered(std::vector<std::string> names, Index count, std::string_view stem = "x");

template <class Item>
std::vector<Item> picked(const std::vector<Item>& items, const std::vector<Index>& places) {
  std::vector<Item> some;
  some.reserve(places.size());
  for (const Index i : places) some.push_back(items[i]);
  return some;
}

/// The names of a square matrix's entries, row by row.
std::vector<std::string> entry_names(const std::vector<std::string>& names, const std::string& prefix);

}  // namespace mvnsim::cli
