// Lines of variates into cells, with a counter of its own for each lane. As in normals.hpp, the bits come first, and
// short passes then turn them into variates.
#pragma once

#include <cstdint>

#include "kernels/common/laws.hpp"
#include "kernels/cpu/vector/group_lanes.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// For each lane of a unit, the first block of its first line.
struct Counters {
  std::uint32_t words[4][unit_rows];

  MVNSIM_INLINE void set(int lane, const Line& line, std::uint64_t block) {
    words[0][lane] = static_cast<std::uint32_t>(block);
    words[1][lane] = line.word + (static_cast<std::uint32_t>(block >> 32) << 8);
    words[2][lane] = static_cast<std::uint32_t>(line.row);
    words[3][lane] = static_cast<std::uint32_t>(line.row >> 32);
  }
};

/// Row i of `out`, with its padding, takes the integers of the i-th line after the counters', from `skipped` blocks on.
template <class T>
__attribute__((noinline)) void fill_lines(const Groups<T> unit, const Operand out, const Counters& counters,
                                          std::uint64_t seed, std::uint32_t skipped) {
  using L = Lanes<T>;
  constexpr int width = 16 / sizeof(T);
  constexpr int halves = unit_groups<T>;
  Words::Word first[group_vectors][4];
  MVNSIM_UNROLL
  for (int e = 0; e < 4 * group_vectors; ++e) {
    first[e / 4][e % 4] = Words::load<T>(counters.words[e % 4] + e / 4 * Words::count, e % 4);
  }
  for (int i = 0; i < out.rows; ++i) {
    const int length = out.stored_length(i);
    T* row = unit[0].from(out.row(i)).data;
    for (int cell = 0; cell < length; cell += width, row += width * group_rows<T>) {
      Words::Word words[group_vectors][4];
      MVNSIM_UNROLL
      for (int k = 0; k < group_vectors; ++k) {
        words[k][0] = first[k][0] + Words::word(skipped + static_cast<std::uint32_t>(cell) / width);
        words[k][1] = first[k][1] + Words::word(i * line_word_step);
        words[k][2] = first[k][2];
        words[k][3] = first[k][3];
      }
      random::philox<Words>(words, seed);

      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors * halves; ++v) {
        const auto& w = words[v / halves];
        T* to = row + v / group_vectors * unit.size + v % group_vectors * L::count;
        MVNSIM_UNROLL
        for (int j = 0; j < width; ++j, to += group_rows<T>) {
          if constexpr (sizeof(T) == 8) {
            L::store(L::as_real(Words::bits(w[2 * j], w[2 * j + 1], v % halves)), to);
          } else if (j < 2 || cell + 2 < length) {
            L::store(L::as_real(Words::bits(w[j])), to);
          }
        }
      }
    }
  }
}

/// The same run of adjacent pairs of cells in each of some groups.
template <class T>
struct CellPairs {
  Groups<T> groups;
  int first;
  int end;

  template <int K, class Change>
  __attribute__((noinline)) void pass(const Change change) const {
    const CellPairs pairs = *this;
    for (int g = 0; g < pairs.groups.count; ++g) {
      const GroupCells<T> cells = pairs.groups[g];
      int cell = pairs.first;
      for (; cell + 2 * K <= pairs.end; cell += 2 * K) apply<K>(cells.from(cell), change);
      if (K > 1 && cell < pairs.end) apply<1>(cells.from(cell), change);
    }
  }

  template <int K, class Change>
  static MVNSIM_INLINE void apply(const GroupCells<T>& cells, const Change& change) {
    typename GroupLanes<T>::Real x[2 * K];
    MVNSIM_UNROLL
    for (int e = 0; e < 2 * K; ++e) x[e % 2 * K + e / 2] = cells[e];
    change(x);
    MVNSIM_UNROLL
    for (int e = 0; e < 2 * K; ++e) cells.set(e, x[e % 2 * K + e / 2]);
  }
};

/// Turns the integers that fill_lines() left in `out` into variates.
template <class T>
__attribute__((noinline)) void finish_lines(const Groups<T>& groups, const Operand& out, const Law& law) {
  const CellPairs<T> pairs{groups, out.offset, out.offset + out.cells()};
  make_variates<GroupLanes<T>>(law, pairs);
}

/// Fills `lines` rows of a dense tile with `count` variates of any law, in float64, after `skipped` of them. Both are
/// multiples of 4, but for a last count. The tile starts at cell `offset`, and its groups have room for two of it.
inline Operand fill_tile(const Groups<double>& unit, int offset, int lines, int count, const Law& law,
                         const Counters& counters, std::uint64_t seed, int skipped) {
  const bool takes_pairs = law.family == Family::student;
  const Operand tile{
      .id = 0, .rows = lines, .cols = count, .offset = offset, .pitch = takes_pairs ? 2 * count : count + count % 2};
  const auto blocks = static_cast<std::uint32_t>(skipped / variates_per_block(law));
  if (law.float32) {
    // The floats lie after the first group's tile. They are as wide as the unit.
    const Groups<float> narrow{reinterpret_cast<float*>(unit[0].from(offset + tile.cells()).data), 0, 1};
    Operand lines_of_floats = tile;
    lines_of_floats.offset = 0;
    fill_lines(narrow, lines_of_floats, counters, seed, blocks);
    finish_lines(narrow, lines_of_floats, law);
    using L = Lanes<double>;
    for (int cell = 0; cell < tile.cells(); ++cell) {
      MVNSIM_UNROLL
      for (int lane = 0; lane < unit_rows; lane += L::count) {
        L::store(L::load_floats(narrow[0].from(cell).data + lane), &unit.at(lane, offset + cell));
      }
    }
    return tile;
  }
  fill_lines(unit, tile, counters, seed, blocks);
  finish_lines(unit, tile, law);
  for (int g = 0; g < unit.count && takes_pairs; ++g) {
    for (int i = 0; i < lines; ++i) {
      const GroupCells<double> row = unit[g].from(tile.row(i));
      for (int j = 1; j < count; ++j) row.set(j, row[2 * j]);
    }
  }
  return tile;
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
