// Joe and Kuo's direction numbers, from Boost, under Matoušek's random linear scrambling and a digital shift.
#include "host/integration/sobol.hpp"

#include <bit>
#include <boost/random/sobol.hpp>
#include <numeric>

namespace mvnsim {
namespace {

constexpr int digits = 32;
constexpr int fraction_bits = 52;
using Directions = std::array<std::uint32_t, digits>;

/// With the first binary digit in the top bit.
Directions directions_of(Index coordinate) {
  using Table = boost::random::default_sobol_table;
  Directions v{};
  const unsigned polynomial = coordinate > 0 ? Table::polynomial(coordinate - 1) : 0;
  const int degree = coordinate > 0 ? static_cast<int>(std::bit_width(polynomial)) - 1 : digits;
  for (int k = 0; k < digits; ++k) {
    if (k < degree) {
      v[k] = (coordinate > 0 ? static_cast<std::uint32_t>(Table::minit(coordinate - 1, k)) : 1U) << (digits - 1 - k);
      continue;
    }
    v[k] = v[k - degree] >> degree;
    for (int back = 1; back <= degree; ++back) v[k] ^= (polynomial >> (degree - back) & 1) * v[k - back];
  }
  return v;
}

void write_table(const Directions& plain, std::uint64_t seed, Index coordinate, Index scrambling, double* table) {
  using Words = random::ScalarWords;
  std::uint32_t words[digits / 2 + 1][4];
  for (int block = 0; block <= digits / 2; ++block) {
    random::set_counter<Words>(words[block], block, random::Purpose::scrambling, coordinate, scrambling);
  }
  random::philox<Words>(words, seed);
  const auto random_bits = [&](int k) {
    return Words::join(words[k / 2][k % 2 == 0 ? 0 : 2], words[k / 2][k % 2 == 0 ? 1 : 3]);
  };

  // Each digit goes to itself, and at random to those after it.
  std::array<std::uint64_t, digits> scrambled{};
  for (int digit = 0; digit < digits; ++digit) {
    const std::uint64_t image = (random_bits(digit) | std::uint64_t{1} << 63) >> (64 - fraction_bits + digit);
    for (int k = digit; k < digits; ++k) scrambled[k] ^= (plain[k] >> (digits - 1 - digit) & 1) * image;
  }
  std::array<std::uint64_t, SobolPoints::table_size> bits{random_bits(digits) >> (64 - fraction_bits)};
  for (unsigned i = 1; i < PointBlock::size; ++i) bits[i] = bits[i & (i - 1)] ^ scrambled[std::countr_zero(i)];
  std::copy(scrambled.begin() + PointBlock::bits, scrambled.end(), bits.begin() + PointBlock::size);
  std::memcpy(table, bits.data(), sizeof bits);
}

}  // namespace

Sobol::Sobol(Index dim, std::uint64_t seed, Device device) : tables_(scramblings, dim * SobolPoints::table_size) {
  Device::cpu().backend().for_each_task(dim, Index{1} << 17, [&](Index j) {
    const Directions plain = directions_of(j);
    for (Index s = 0; s < scramblings; ++s) write_table(plain, seed, j, s, &tables_(s, j * SobolPoints::table_size));
  });
  if (!device.is_cpu()) tables_ = to_device(tables_, device);
}

void Sobol::fill(const PointBlock* blocks, Index count, const Lines& lines, bool normal) const {
  const SobolPoints points{
      tables_.data(), blocks, lines.data(), lines.pitch(), tables_.cols() / SobolPoints::table_size, normal};
  tables_.view().device().backend().map_lanes(points, 0, count * PointBlock::size, {});
}

Estimate Sobol::Sums::estimate(Index points) const {
  const double mean = std::accumulate(begin(), end(), 0.0) / scramblings;
  double spread = 0;
  for (const double sum : *this) spread = std::hypot(spread, sum - mean);
  const double each = static_cast<double>(points) / scramblings;
  return {mean / each, spread / std::sqrt(scramblings * (scramblings - 1.0)) / each};
}

}  // namespace mvnsim
