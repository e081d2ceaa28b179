// Properties of the table readers.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/io/cells.hpp"
#include "host/io/npy_header.hpp"
#include "mvnsim/error.hpp"
#include "tests/support/memory_file.hpp"
#include "tests/support/properties.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size);

namespace mvnsim::test {
namespace {

int below(int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); }

std::string one_of(const std::vector<std::string>& texts) { return texts[below(static_cast<int>(texts.size()))]; }

/// An odd number of sixteenths, whose four decimals cannot be taken for a group of thousands.
double some_number() { return (2 * below(40000) - 39999) / 16.0; }

std::string text_of(double value, bool comma) {
  std::string text(32, ' ');
  text.resize(std::to_chars(text.data(), text.data() + text.size(), value).ptr - text.data());
  if (comma) std::ranges::replace(text, '.', ',');
  return text;
}

std::string scraps() {
  std::string text;
  for (int count = below(5); count > 0; --count) {
    text += one_of({"1",  "2.5", "3,5", "-",      "+",   "e", "e999", "\"", "\"\"",  ",",   ";", " ",
                    "\t", "NA",  "nan", "nan(1)", "inf", "#", "%",    "x",  "Total", "0x1", ".", "\xE2\x88\x92"});
  }
  return text;
}

/// So that NaN equals NaN.
std::vector<std::string> texts_of(const std::vector<double>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(std::isnan(value) ? "missing" : text_of(value, false));
  return texts;
}

struct Dialect {
  std::string separator = one_of({",", ", ", ";", "\t", " ", "   "});
  bool comma = separator[0] != ',' && below(2) == 0;
  std::string line_end = one_of({"\n", "\r\n", "\r"});
  bool has_labels = below(2) == 0;
  std::string quote = one_of({"", "\""});

  [[nodiscard]] std::string line(const std::string& label, const std::vector<std::string>& cells) const {
    std::string text = has_labels ? quote + label + quote + separator : "";
    for (const std::string& cell : cells) text += cell + (&cell == &cells.back() ? line_end : separator);
    return text;
  }

  [[nodiscard]] std::string header(int count) const {
    std::vector<std::string> names(count);
    for (int j = 0; j < count; ++j) names[j] = quote + "v" + std::to_string(j) + quote;
    return line("site", names);
  }
};

TEST(Readers, AnyFiniteNumberReadsBackWithEitherDecimalMark) {
  holds([](bool comma) {
    const auto value = std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    RC_PRE(std::isfinite(value));
    RC_ASSERT(io::parse_cell(text_of(value, comma)).value == value);
  });
}

TEST(Readers, ATableReadsBackInAnyDialect) {
  holds([] {
    const Dialect dialect;
    const int columns = 2 + below(4);
    std::string text = one_of({"", "\xEF\xBB\xBF"});
    if (below(2) == 0) text += one_of({"", "Yields" + dialect.line_end + dialect.line_end}) + dialect.header(columns);
    std::vector<double> values;
    for (int i = 0, rows = 3 + below(2) * 230; i < rows; ++i) {
      std::vector<std::string> cells;
      for (int j = 0; j < columns; ++j) {
        const bool gap = i > 1 && j > 0 && below(20) == 0;
        values.push_back(gap ? std::numeric_limits<double>::quiet_NaN() : some_number());
        cells.push_back(gap ? one_of({"NA", "NaN", "n/a"}) : text_of(values.back(), dialect.comma));
      }
      text += dialect.line("r" + std::to_string(i), cells) + (below(30) == 0 ? dialect.line_end : "");
    }

    RC_ASSERT(texts_of(MemoryFile(text).values()) == texts_of(values));
  });
}

TEST(Readers, ATriangleReadsAsItsWholeMatrix) {
  holds([] {
    const Dialect dialect;
    const int p = 3 + below(6);
    std::string text = dialect.has_labels ? dialect.header(p) : "";
    Matrix<double> whole(p, p);
    for (int i = 0; i < p; ++i) {
      std::vector<std::string> cells;
      for (int j = 0; j <= i; ++j) cells.push_back(text_of(whole(i, j) = whole(j, i) = some_number(), dialect.comma));
      text += dialect.line("v" + std::to_string(i), cells);
    }

    const Matrix<double> read = io::read_matrix_or_vector(MemoryFile(text).path(), {.is_parameter = true}).values;

    RC_ASSERT(std::vector(read.data(), read.data() + read.view().size()) ==
              std::vector(whole.data(), whole.data() + whole.view().size()));
  });
}

// Parameters never take the fast reader.
TEST(Readers, TheFastReaderAgreesWithTheGeneralOne) {
  holds([] {
    const Dialect dialect;
    const std::string number = text_of(1.5625, dialect.comma);
    std::string start = dialect.header(2);
    for (int i = 0; i < 205; ++i) start += dialect.line("r", {number, number});
    for (int trial = 0; trial < 10; ++trial) {
      const std::string label = "r" + scraps();
      const MemoryFile file(start + dialect.line(label, {scraps(), below(2) == 0 ? scraps() : number}));
      const auto outcome = [&](bool general) -> std::vector<std::string> {
        try {
          return texts_of(file.values({.is_parameter = general}));
        } catch (const InvalidArgument& refusal) {
          return {refusal.what()};
        }
      };

      RC_ASSERT(outcome(false) == outcome(true));
    }
  });
}

TEST(Readers, ABlockMayEndAtAnyByteOfALine) {
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    for (std::size_t shift = 0; shift < 12; ++shift) {
      std::string text;
      for (int i = 0; i < 90000; ++i) text += std::string(i == 300 ? shift : 0, ' ') + "1.5,2.25" + line_end;

      EXPECT_THAT([&] { return MemoryFile(text + "3,x").values(); },
                  testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("line 90001, column 2")));
      const std::vector<double> values = MemoryFile(text).values();
      EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0.0), 90000 * 3.75);
    }
  }
}

TEST(Readers, DamagedFilesAreReadOrRefused) {
  holds([] {
    std::string text = one_of({"a,b\n1.5,2\n3,4\n", "T\n\nx;1,5;2\ny;3;4\n", "1\n.5 1\n.2 .3 1\n",
                               io::format_npy_header(8, {2, 2}) + std::string(32, '?')});
    for (int edits = 1 + below(4); edits > 0; --edits) {
      const int place = below(static_cast<int>(text.size()) + 1);
      const int length = below(3);
      text.replace(place, length, below(2) == 0 ? scraps() : std::string(1, static_cast<char>(below(256))));
    }

    RC_ASSERT(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()) == 0);
  });
}

}  // namespace
}  // namespace mvnsim::test
