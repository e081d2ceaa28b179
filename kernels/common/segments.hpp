// The samples of a study, cut into segments so that both a few large ones and many small ones fill a device.
//
// Observation i of replicate r takes its variate j from place i of line j of the stream's row r. A sample is therefore
// the start of every larger one, and has the first columns of every wider one.
#pragma once

#include <cstdint>

#include "kernels/common/arithmetic.hpp"
#include "kernels/common/laws.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

/// A segment's sums are chains of at most this length. It fixes the order of summation.
inline constexpr Index max_segment_rows = 1024;

/// Short samples are cut evenly, at multiples of a block's variates. Long ones are cut at a power of two, so that no
/// segment straddles a carry in the block number.
MVNSIM_INLINE constexpr Index segment_rows(Index n) {
  const Index count = ceil_div(n, max_segment_rows);
  return count == 1 ? n : count <= 64 ? round_up(ceil_div(n, count), 4) : max_segment_rows;
}

/// Some of the list that has `span` segments of each replicate, from segment `first_segment` on.
struct Segments {
  Position where;  ///< Of the list's first replicate.
  Index n;         ///< Observations a replicate.
  Index rows;      ///< segment_rows(n)
  Index first_segment;
  Index span;
  Index first;  ///< In the list.
  Index count;

  struct One {
    std::uint64_t replicate;
    Index first_row;
    int rows;  ///< Fewer than the others' at the end of a replicate.
  };

  MVNSIM_INLINE One operator[](Index i) const {
    const Index replicate = span == 1 ? first + i : (first + i) / span;
    const Index first_row = (first_segment + first + i - replicate * span) * rows;
    return {where.first + replicate, first_row, static_cast<int>(smaller(rows, n - first_row))};
  }

  [[nodiscard]] MVNSIM_INLINE Segments slice(Index begin, Index end) const {
    return {where, n, rows, first_segment, span, first + begin, end - begin};
  }
};

MVNSIM_INLINE Line parent_line(std::uint64_t seed, std::uint64_t replicate, int column) {
  return {seed, replicate, line_word(random::Purpose::parents, 0, column)};
}

/// Observations that were made in memory. Every segment has a place for Segments::rows of them.
struct StoredRows {
  const double* table = nullptr;  ///< Contiguous rows.
  const double* picks = nullptr;  ///< If set, the whole part of each of these is the observation's row of the table.
  Index last_row = 0;             ///< Of the table, for a pick that was rounded up.
  /// If set, a row for each replicate of the Segments' list, which is subtracted from its observations.
  const double* origins = nullptr;
  Index origins_apart = 0;

  [[nodiscard]] MVNSIM_INLINE const double* origin(const Segments& segments, const Segments::One& segment) const {
    return origins == nullptr ? nullptr : origins + (segment.replicate - segments.where.first) * origins_apart;
  }
  [[nodiscard]] MVNSIM_INLINE const double* row(Index place, Index dim) const {
    return table + (picks != nullptr ? smaller(static_cast<Index>(picks[place]), last_row) : place) * dim;
  }
};

/// Observations of `dim` columns: stored ones if there is a table, and otherwise independent variates of the law.
struct Observations {
  int dim;
  Law law;
  StoredRows stored{};

  /// Without the first `places` stored ones.
  [[nodiscard]] Observations after(Index places) const {
    Observations rest = *this;
    if (stored.picks != nullptr) {
      rest.stored.picks += places;
    } else if (stored.table != nullptr) {
      rest.stored.table += places * dim;
    }
    return rest;
  }
};

}  // namespace mvnsim
