#include "host/cluster/encoding.hpp"

#include <cmath>
#include <cstring>

namespace mvnsim::cluster {
namespace {

/// JSON has no numbers for inf and nan.
Json encode_number(double x) { return std::isfinite(x) ? Json(x) : Json(std::to_string(x)); }

double decode_number(const Json& value) {
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

Json encode_numbers(const std::vector<double>& numbers) {
  Json list = Json::array();
  for (const double x : numbers) list.push_back(encode_number(x));
  return list;
}

std::vector<double> decode_numbers(const Json& list) {
  std::vector<double> numbers;
  numbers.reserve(list.size());
  for (const Json& value : list) numbers.push_back(decode_number(value));
  return numbers;
}

}  // namespace

Json encode(const MergeTree<Sums>& tree) {
  Json nodes = Json::array();
  for (const auto& node : tree.nodes()) {
    nodes.push_back({{"first", node.first}, {"count", node.blocks}, {"sums", encode_numbers(node.value.values)}});
  }
  return nodes;
}

MergeTree<Sums> decode_sums(const Json& value) {
  MergeTree<Sums> tree;
  for (const Json& node : value) tree.insert({node.at("first"), node.at("count"), {decode_numbers(node.at("sums"))}});
  return tree;
}

// A negative number stands for a run of empty bins.
Json encode(const CltPart& part) {
  std::vector<Index> bins;
  for (const Index count : part.counts) {
    if (count == 0 && !bins.empty() && bins.back() < 0) {
      --bins.back();
    } else {
      bins.push_back(count == 0 ? -1 : count);
    }
  }
  return {{"subtrees", encode(part.errors)}, {"bins", bins}, {"checked", part.checked}};
}

CltPart decode_part(const Json& value, const CltDesign& design) {
  CltPart part{decode_sums(value.at("subtrees")), {}, value.at("checked")};
  const Index bins = part.errors.nodes().empty() ? 0 : clt_bins(design);
  part.counts.reserve(bins);
  for (const Json& entry : value.at("bins")) {
    const auto count = entry.get<Index>();
    if (count < std::ssize(part.counts) - bins || count > design.replicates)
      throw InvalidArgument("a bin is out of range");
    part.counts.resize(part.counts.size() + (count < 0 ? -count : 1), std::max<Index>(count, 0));
  }
  if (std::ssize(part.counts) != bins) throw InvalidArgument("the number of bins is wrong");
  return part;
}

Json encode(const CltDesign& design) {
  return {{"n", design.n},
          {"replicates", design.replicates},
          {"rank", design.rank},
          {"alpha", design.alpha},
          {"unit", encode_number(design.unit)},
          {"mean_error_se", design.mean_error_se ? encode_number(*design.mean_error_se) : Json()},
          {"trusts_mean_spread", design.trusts_mean_spread},
          {"trusts_cov_spread", design.trusts_cov_spread},
          {"has_fourth_moments", design.has_fourth_moments},
          {"shift_lengths", encode_numbers(design.shift_lengths)}};
}

CltDesign decode_design(const Json& value) {
  const Json& se = value.at("mean_error_se");
  return {value.at("n"),
          value.at("replicates"),
          value.at("rank"),
          value.at("alpha"),
          decode_number(value.at("unit")),
          se.is_null() ? std::nullopt : std::optional(decode_number(se)),
          value.at("trusts_mean_spread"),
          value.at("trusts_cov_spread"),
          value.at("has_fourth_moments"),
          decode_numbers(value.at("shift_lengths"))};
}

Json as_binary(std::span<const double> values) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(values.data());
  return Json::binary({bytes, bytes + values.size_bytes()});
}

std::vector<double> from_binary(const Json& value) {
  std::vector<double> values(value.get_binary().size() / sizeof(double));
  std::ranges::copy(value.get_binary(), reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

}  // namespace mvnsim::cluster
