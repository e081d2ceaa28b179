// The variates of Wishart matrices and studies, from the formulas of docs/reproducibility.md in long double.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim::reference {

using Row = std::vector<long double>;
using Rows = std::vector<Row>;

/// Where a sequence of variates lies in the stream.
struct Place {
  std::uint64_t seed;
  std::uint64_t row;
  std::uint32_t purpose;
  std::uint32_t part;
  std::uint32_t line;
};

/// The first variates of a law as Parent names it, with mean 0 and variance 1.
template <class Real>
Row variates(const std::string& law, Place place, Index count);

/// A square Bartlett factor with these degrees of freedom on its diagonal. There is none if rounding in Real could
/// decide whether an attempt is accepted. `rounding` receives the largest relative error that a χ variate may have.
template <class Real>
std::optional<Rows> bartlett(const Row& df, Place place, long double& rounding);

}  // namespace mvnsim::reference
