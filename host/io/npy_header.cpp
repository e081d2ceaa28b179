#include "host/io/npy_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <charconv>

#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t max_header_bytes = 65535;

[[noreturn]] void damaged(const InputFile& file) {
  throw InvalidArgument(fmt::format("{} has a damaged .npy header", file.name()));
}

std::string read_exactly(InputFile& file, std::size_t bytes) {
  std::string text(bytes, '\0');
  if (file.read(text.data(), bytes) != bytes) damaged(file);
  return text;
}

/// The header is a Python dictionary. Returns it from the value of `key` on.
std::string_view value_of(const InputFile& file, std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find_first_not_of(' ', dictionary.find(':', dictionary.find(key)) + 1);
  if (start == 0 || start == std::string_view::npos) damaged(file);
  return dictionary.substr(start);
}

void parse_type(const InputFile& file, std::string_view text, NpyHeader& header) {
  const std::string_view type = text.substr(1, text.find(text[0], 1) - 1);
  for (const std::string_view known : {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}) {
    if (type.size() == 3 && type.substr(1) == known) {
      header.big_endian = type[0] == '>';
      header.kind = type[1];
      header.item_bytes = type[2] - '0';
      return;
    }
  }
  throw InvalidArgument(fmt::format("{} holds {}; save it as float64, float32 or integers", file.name(),
                                    text[0] == '[' ? "records" : fmt::format("the type '{}'", type.substr(0, 20))));
}

std::vector<Index> parse_shape(const InputFile& file, std::string_view text) {
  if (text[0] != '(' || !text.contains(')')) damaged(file);
  text = text.substr(1, text.find(')') - 1);
  std::vector<Index> shape;
  for (std::size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (error != std::errc() || shape.back() < 0) damaged(file);
    at = end - text.data();
  }
  return shape;
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  const char version = read_exactly(file, npy_magic.size() + 2)[npy_magic.size()];
  if (version < 1 || version > 3) damaged(file);
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_exactly(file, version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > max_header_bytes) damaged(file);
  const std::string dictionary = read_exactly(file, length);

  NpyHeader header;
  parse_type(file, value_of(file, dictionary, "descr"), header);
  const std::string_view order = value_of(file, dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) damaged(file);
  header.shape = parse_shape(file, value_of(file, dictionary, "shape"));

  Index bytes = header.item_bytes;
  for (const Index extent : header.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) damaged(file);
  }
  if (const auto size = file.size(); size && *size - file.position() != static_cast<std::uint64_t>(bytes)) {
    throw InvalidArgument(fmt::format("{} has {} bytes of values, but its shape ({}) needs {}", file.name(),
                                      *size - file.position(), fmt::join(header.shape, ", "), bytes));
  }
  return header;
}

std::string format_npy_header(int item_bytes, const std::vector<Index>& shape) {
  constexpr char length = 118;  // With the ten bytes before it, a multiple of 64.
  const std::string dictionary = fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                             item_bytes, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  return std::string(npy_magic) + std::string{1, 0, length, 0} + fmt::format("{:<{}}\n", dictionary, length - 1);
}

}  // namespace mvnsim::io
