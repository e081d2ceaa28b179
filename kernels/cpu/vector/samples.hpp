// Segments of samples: observations are made a tile at a time, and only their sums leave the cache.
#pragma once

#include "kernels/cpu/vector/gram.hpp"
#include "kernels/cpu/vector/narrow_sums.hpp"
#include "kernels/cpu/vector/records.hpp"
#include "kernels/cpu/vector/variates.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

/// Up to a unit of segments, one in each lane. A tile has a row for each column of their observations.
class SegmentLanes {
 public:
  /// The tile follows `reserved` cells.
  MVNSIM_INLINE SegmentLanes(const Observations& observations, const Segments& segments, Index first, int reserved,
                             double* scratch)
      : count(static_cast<int>(smaller(unit_rows, segments.count - first))),
        tile_rows(static_cast<int>(smaller(sample_tile_rows(observations.dim), segments.rows))),
        groups{scratch, (reserved + 2 * observations.dim * round_up(tile_rows, 2)) * group_rows<double>,
               static_cast<int>(ceil_div(count, group_rows<double>))},
        observations_(observations),
        segments_(segments),
        first_(first),
        reserved_(reserved) {
    const int shift = variates_per_block(observations.law) / 2;
    for (int lane = 0; lane < unit_rows; ++lane) {
      const Segments::One segment = segments[first + smaller(lane, count - 1)];
      counters_.set(lane, parent_line(0, segment.replicate, 0), segment.first_row >> shift);
      rows_[lane] = segment.rows;
      origins_[lane] = observations.stored.origin(segments, segment);
      fewest_rows_ = segment.rows < fewest_rows_ ? segment.rows : fewest_rows_;
    }
  }

  /// The observations from `row` on, with zeros after the end of each segment.
  [[nodiscard]] Operand fill(int row) const {
    const int dim = observations_.dim;
    const auto rows = static_cast<int>(smaller(tile_rows, segments_.rows - row));
    const Operand tile =
        observations_.stored.table != nullptr
            ? load(row, rows)
            : fill_tile(groups, reserved_, dim, rows, observations_.law, counters_, segments_.where.seed, row);
    for (int lane = 0; lane < count && row + rows > fewest_rows_; ++lane) {
      for (auto r = static_cast<int>(larger(rows_[lane] - row, 0)); r < rows; ++r) {
        for (int j = 0; j < dim; ++j) groups.at(lane, tile.row(j) + r) = 0;
      }
    }
    return tile;
  }

  int count;
  int tile_rows;
  Groups<double> groups;

 private:
  [[nodiscard]] Operand load(int row, int rows) const {
    const int dim = observations_.dim;
    const StoredRows stored = observations_.stored;
    const Operand tile{.id = 0, .rows = dim, .cols = rows, .offset = reserved_, .pitch = rows + rows % 2};
    const Index apart = tile.pitch * group_rows<double>;
    using L = Lanes<double>;
    for (int lane = 0; lane < groups.count * group_rows<double>; lane += L::count) {
      Index places[L::count];
      for (int i = 0; i < L::count; ++i) places[i] = (first_ + smaller(lane + i, count - 1)) * segments_.rows + row;
      double origin[tuning::small_sample_dim][L::count];
      for (int i = 0; i < L::count; ++i) {
        for (int j = 0; j < dim; ++j) origin[j][i] = stored.origins != nullptr ? origins_[lane + i][j] : 0;
      }
      double* to = &groups.at(lane, reserved_);
      for (int r = 0; r < rows; ++r, to += group_rows<double>) {
        const double* from[L::count];
        MVNSIM_UNROLL
        for (int i = 0; i < L::count; ++i) from[i] = stored.row(places[i] + r, dim);
        for (int j = 0; j < dim && dim < 4; ++j) {
          for (int i = 0; i < L::count; ++i) to[j * apart + i] = from[i][j] - origin[j][i];
        }
        for (int next = 0; next < dim && dim >= 4; next += 4) {
          const Index j = smaller(next, dim - 4);
          L::Real c[4];
          L::gather_columns(c, [&](int i) MVNSIM_LAMBDA { return from[i] + j; });
          MVNSIM_UNROLL
          for (int k = 0; k < 4; ++k) L::store(L::sub(c[k], L::load(origin[j + k])), to + (j + k) * apart);
        }
      }
    }
    return tile;
  }

  const Observations& observations_;
  const Segments& segments_;
  Index first_;
  int reserved_;
  Counters counters_;
  int rows_[unit_rows];
  const double* origins_[unit_rows];
  int fewest_rows_ = max_segment_rows;
};

inline void variates(const Law& law, const Segments& segments, MatrixView<double> out, double* scratch) {
  const auto dim = static_cast<int>(out.cols());
  const Observations observations{dim, law};
  for (Index first = 0; first < segments.count; first += unit_rows) {
    const SegmentLanes lanes(observations, segments, first, 0, scratch);
    for (int row = 0; row < segments.rows; row += lanes.tile_rows) {
      const Operand tile = lanes.fill(row);
      for (int g = 0; g < lanes.groups.count; ++g) {
        const Index lane = g * group_rows<double>;
        const auto part = [&](int r, Index values) MVNSIM_LAMBDA {
          return MatrixView<double>(&out((first + lane) * segments.rows + row + r, 0),
                                    smaller(group_rows<double>, lanes.count - lane), values, {segments.rows * dim, 1});
        };
        if (dim == 1) {
          transfer(lanes.groups[g], part(0, tile.cols), [](int r) MVNSIM_LAMBDA { return r; });
          continue;
        }
        for (int r = 0; r < tile.cols; ++r) {
          transfer(lanes.groups[g], part(r, dim), [&](int j) MVNSIM_LAMBDA { return j * tile.pitch + r; });
        }
      }
    }
  }
}

inline void narrow_sums(const Observations& observations, const Segments& segments, double* records, double* scratch) {
  constexpr int width = GroupLanes<double>::count;
  const int dim = observations.dim;
  const auto size = static_cast<int>(moment_record_size(dim));
  for (Index first = 0; first < segments.count; first += unit_rows) {
    const SegmentLanes lanes(observations, segments, first, size, scratch);
    const Groups<double>& groups = lanes.groups;
    for (int g = 0; g < groups.count; ++g) NarrowSums<width>(dim, groups[g].data).clear();
    for (int row = 0; row < segments.rows; row += lanes.tile_rows) {
      const Operand tile = lanes.fill(row);
      for (int g = 0; g < groups.count; ++g) {
        NarrowSums<width>(dim, groups[g].data).add(groups[g].from(size).data, tile.pitch * width, tile.cols);
      }
    }
    const MatrixView<double> rows(records + first * size, lanes.count, size);
    for (int g = 0; g < groups.count; ++g) transfer_in_order(groups[g], rows, g * width, size);
  }
}

/// One segment, with a column of its observations in each lane.
inline void wide_sums(const Observations& observations, const Segments& segments, Index which, double* record,
                      double* scratch) {
  constexpr Index width = group_rows<double>;
  const int dim = observations.dim;
  const Segments::One segment = segments[which];
  const Index padded = round_up(dim, unit_rows);
  const Groups<double> columns{scratch, 2 * tuning::gram_depth * width, static_cast<int>(ceil_div(dim, width))};
  Gram gram(dim, scratch + 2 * padded * tuning::gram_depth);

  const StoredRows stored = observations.stored;
  // Until the end, the record serves as an origin of zeros.
  for (int j = 0; j < dim; ++j) record[j] = 0;
  for (int row = 0; row < segment.rows; row += tuning::gram_depth) {
    const auto rows = static_cast<int>(smaller(tuning::gram_depth, segment.rows - row));
    for (int r = 0; r < rows && stored.table != nullptr; ++r) {
      spread_row(columns, r, stored.row(which * segments.rows + row + r, dim),
                 stored.origins != nullptr ? stored.origin(segments, segment) : record, dim);
    }
    for (int g = 0; g < columns.count && stored.table == nullptr; g += unit_groups<double>) {
      Counters counters;
      for (int lane = 0; lane < unit_rows; ++lane) {
        counters.set(lane, parent_line(0, segment.replicate, g * width + lane),
                     segment.first_row / variates_per_block(observations.law));
      }
      const Groups<double> unit{columns[g].data, columns.size,
                                static_cast<int>(smaller(unit_groups<double>, columns.count - g))};
      fill_tile(unit, 0, 1, rows, observations.law, counters, segments.where.seed, row);
    }
    gram.add(columns, rows);
  }
  gram.write(record);
}

inline void sums(const Observations& observations, const Segments& segments, double* records, double* scratch) {
  if (observations.dim <= tuning::small_sample_dim) return narrow_sums(observations, segments, records, scratch);
  for (Index i = 0; i < segments.count; ++i) {
    wide_sums(observations, segments, i, records + i * moment_record_size(observations.dim), scratch);
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
