// The built-in laws of a parent's variates, standardised to mean 0 and variance 1.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/studies/tails.hpp"
#include "kernels/common/laws.hpp"

namespace mvnsim {

struct ParentLaw {
  std::string name;
  Law law;
  Tails tails;
  std::optional<double> excess_kurtosis{};  ///< If it is known and finite.
};

/// `float32` asks for variates of that type, where they are fine enough. Throws InvalidArgument.
ParentLaw parse_parent_law(std::string_view text, bool float32);

}  // namespace mvnsim
