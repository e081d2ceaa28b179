#include "host/cluster/identity.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>

namespace mvnsim::cluster {
namespace {

std::string shown(const Json& value) {
  if (value.is_null()) return "none";
  return value.is_string() ? value.get<std::string>() : value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string checksum(std::string_view bytes) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return fmt::format("{:016x}", crc.checksum());
}

std::string checksum(MatrixView<const double> values) {
  return checksum({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

std::string back_end_of(Device device) {
  const std::string& id = device.info().id;
  return id.substr(0, id.find(':'));
}

std::optional<std::string> first_difference(const Json& found, const Json& expected) {
  Json keys = expected;
  keys.update(found);
  for (const auto& [key, unused] : keys.items()) {
    const Json ours = expected.value(key, Json());
    const Json theirs = found.value(key, Json());
    if (key.starts_with('_') || ours == theirs) continue;
    const auto is_list_of_objects = [](const Json& list) {
      return list.is_array() && !list.empty() && list[0].is_object();
    };
    if (!is_list_of_objects(ours) || !is_list_of_objects(theirs)) {
      return fmt::format("{} {}, not {}", key, shown(theirs), shown(ours));
    }
    if (ours.size() != theirs.size()) return fmt::format("{} {}, not {}", theirs.size(), key, ours.size());
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (auto difference = first_difference(theirs[i], ours[i])) return difference;
    }
  }
  return std::nullopt;
}

}  // namespace mvnsim::cluster
