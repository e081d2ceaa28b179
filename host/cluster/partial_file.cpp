#include "host/cluster/partial_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "host/cluster/encoding.hpp"
#include "host/io/output_file.hpp"

namespace mvnsim::cluster {
namespace {

constexpr const char* format_name = "mvnsim-partial";
constexpr int format_version = 1;

std::string line_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

/// It is short, so a large file of another kind is not read.
std::string read_first_line(std::istream& in) {
  std::array<char, 256> line{};
  in.getline(line.data(), line.size());
  return line.data();
}

}  // namespace

std::string cell_line(const CltDesign& design, const CltPart& part) {
  Json cell = encode(design);
  cell.update(encode(part));
  return line_of(cell);
}

std::string write_partial_file(const std::string& path, const PartialHeader& header, std::string_view cell_lines) {
  std::string body = line_of({{"configuration", header.configuration},
                              {"shard", header.shard.number},
                              {"shards", header.shard.count},
                              {"device", header.device},
                              {"version", version()},
                              {"seconds", header.seconds}});
  body += cell_lines;
  std::string first =
      Json{{"format", format_name}, {"format_version", format_version}, {"crc64", checksum(body)}}.dump();
  io::OutputFile file(path, static_cast<double>(body.size()));
  file.write(first + '\n');
  file.write(body);
  file.commit();
  return first;
}

std::string first_line_of(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  return read_first_line(in);
}

PartialFile::PartialFile(std::string path) : path_(std::move(path)) {
  std::ifstream in(path_, std::ios::binary);
  if (!in) throw InvalidArgument(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  const Json first = Json::parse(read_first_line(in), nullptr, false);
  if (!first.is_object() || first.value("format", Json()) != format_name) {
    throw InvalidArgument(fmt::format("{} is not a checkpoint or a shard of mvnsim, or its start is damaged", path_));
  }
  if (const Json found = first.value("format_version", Json()); found != format_version) {
    throw InvalidArgument(fmt::format("{} has the format version {}, and mvnsim {} reads only version {}", path_,
                                      found.dump(), version(), format_version));
  }
  std::ostringstream rest;
  rest << in.rdbuf();
  cells_ = std::move(rest).str();
  if (first.value("crc64", Json()) != checksum(cells_)) damaged("its checksum is wrong");
  try {
    const std::size_t end = cells_.find('\n');
    const Json line = Json::parse(cells_.substr(0, end));
    header_ = {line.at("configuration"), {line.at("shard"), line.at("shards")}, line.at("device"), line.at("seconds")};
    cells_.erase(0, end + 1);
    const std::size_t cells = header_.configuration.at("populations").size() * header_.configuration.at("sizes").size();
    if (cells == 0 || std::cmp_not_equal(std::ranges::count(cells_, '\n'), cells))
      damaged("it has too few or too many lines");
  } catch (const Json::exception& error) {
    damaged(error.what());
  }
  const Shard shard = header_.shard;
  if (shard.number < 1 || shard.number > shard.count || shard.count > max_shards)
    damaged("it is shard " + shard.name());
}

void PartialFile::for_each_cell(const std::function<void(Index, const CltDesign&, CltPart)>& use) const {
  std::istringstream lines(cells_);
  Index cell = 0;
  try {
    for (std::string line; std::getline(lines, line); ++cell) {
      const Json value = Json::parse(line);
      const CltDesign design = decode_design(value);
      use(cell, design, decode_part(value, design));
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    damaged(fmt::format("on line {}, {}", cell + 3, error.what()));
  }
}

void PartialFile::damaged(std::string_view how) const {
  throw InvalidArgument(fmt::format("{} is damaged: {}", path_, how));
}

}  // namespace mvnsim::cluster
