// Variables and columns by name. Letter case counts only where it tells two names apart.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/table.hpp"

namespace mvnsim::io {

/// The places that a list such as "a,b" or "1-4,7" names among the `count` that `owner` has. Numbers count from 1.
std::vector<Index> select(const std::vector<std::string>& names, Index count, std::string_view list,
                          const std::string& owner, std::string_view noun);

/// The same among all of a file's columns.
std::vector<Index> select_columns(const Table& table, std::string_view list);

/// Where each of `wanted` stands in `available`, which `file` has. Returns nothing if they have no name in common, and
/// throws InvalidArgument if only some are there.
std::optional<std::vector<Index>> match_names(const std::vector<std::string>& wanted,
                                              const std::vector<std::string>& available, const std::string& file);

/// In lower case, and without the apostrophe that guards a name in the CSV files that we write.
std::string folded_name(std::string name);

std::vector<std::string> split(std::string_view text, char separator);

}  // namespace mvnsim::io
