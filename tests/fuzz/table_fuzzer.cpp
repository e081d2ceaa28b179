// The fuzz target of the table readers: any bytes give values or InvalidArgument. `./dev fuzz` runs it under libFuzzer.
#include <cstdint>

#include "mvnsim/error.hpp"
#include "tests/support/memory_file.hpp"

namespace {

template <class Read>
void allow_refusal(Read read) {
  try {
    read();
  } catch (const mvnsim::InvalidArgument&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  const mvnsim::test::MemoryFile file(text);
  allow_refusal([&] { return file.values(); });
  allow_refusal([&] { return file.values({.expects_one_column = true}); });
  allow_refusal([&] { return file.values({.has_header = true, .names = {"a", "b"}, .row_length = 2}); });
  allow_refusal([&] { return mvnsim::io::read_matrix_or_vector(file.path(), {.is_parameter = true}); });

  // Only lines after those that decide the layout reach the fast reader. They are slow, so few inputs get them.
  if (size % 8 > 1) return 0;
  std::string longer;
  for (int i = 0; i < 201; ++i) longer += size % 2 == 0 ? "a,1.5,2\n" : "1,5 2\n";
  allow_refusal([&] { return mvnsim::test::MemoryFile(longer.append(text)).values(); });
  return 0;
}
