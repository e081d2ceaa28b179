// A CLT study's results under the names that the command line and Python share.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "mvnsim/clt.hpp"

namespace mvnsim::results {

using Json = nlohmann::ordered_json;

Json as_json(const std::optional<Estimate>& estimate);

/// Everything but the power and the histograms.
Json as_json(const CltSize& size);

/// The keys `sizes`, with the histograms and any powers, and `rates`.
Json as_json(const CltStudy& study);

}  // namespace mvnsim::results
