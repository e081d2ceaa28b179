// How processes and files make sure that they belong to one job.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "mvnsim/device.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cluster {

using Json = nlohmann::ordered_json;

/// CRC-64/XZ, as 16 hexadecimal digits.
std::string checksum(std::string_view bytes);
/// Of contiguous values in host memory.
std::string checksum(MatrixView<const double> values);

/// The device's id without a card's number.
std::string back_end_of(Device device);

/// Says where two objects first differ, as in "seed 8, not 7". Keys that start with an underscore do not count.
std::optional<std::string> first_difference(const Json& found, const Json& expected);

}  // namespace mvnsim::cluster
