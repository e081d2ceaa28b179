// The moments of one block of rows, in one pass and always in float64. Values are measured from the mean of the block's
// first rows, which is close enough to the block's own for the final correction to cost no accuracy.
#pragma once

#include <type_traits>

#include "kernels/cpu/vector/gram.hpp"
#include "kernels/cpu/vector/narrow_sums.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

using tuning::moment_accumulators;

/// Starting from the first row makes a constant column exactly zero.
template <class T>
void find_origin(const MatrixView<const T> rows, double* __restrict origin) {
  const Index count = smaller(rows.rows(), tuning::moment_origin_rows);
  for (Index j = 0; j < rows.cols(); ++j) origin[j] = 0;
  for (Index i = 1; i < count; ++i) {
    for (Index j = 0; j < rows.cols(); ++j) origin[j] += static_cast<double>(rows(i, j)) - rows(0, j);
  }
  for (Index j = 0; j < rows.cols(); ++j)
    origin[j] = rows(0, j) + origin_offset<T>(origin[j] / static_cast<double>(count), rows.rows());
}

/// Both write the sums of the columns and of their products, as a record. Here rows are transposed into the lanes.
template <class T>
void sum_narrow_rows(const MatrixView<const T> rows, const double* origin, double* record, double* scratch) {
  constexpr int step = moment_accumulators;
  const auto p = static_cast<int>(rows.cols());
  const Index tile_rows = moment_tile_rows(p);
  const Index pitch = tile_rows + step;
  double* const tile = scratch + moment_record_size(p) * step;
  double* const staging = tile + pitch * p;
  const NarrowSums<step> sums(p, scratch);
  sums.clear();

  for (Index first = 0; first < rows.rows(); first += tile_rows) {
    const MatrixView<const T> part = rows.rows(first, smaller(first + tile_rows, rows.rows()));
    const Index padded = round_up(part.rows(), step);
    const MatrixView<const double> source = [&] {
      if constexpr (std::is_same_v<T, double>) {
        if (part.rows() == padded && (has_vector_layout(part) || part.strides().row == 1)) return part;
      }
      return stage(part, padded, staging);
    }();
    LinePrefetcher upcoming(part);
    for (Index i = 0; i < padded; i += step) {
      for (int j = 0; j < p; ++j) upcoming.next_line();
      transpose_in<step / Lanes<double>::count>(source, i, origin, tile + i, pitch);
    }
    for (Index i = part.rows(); i < padded; ++i) {
      for (int j = 0; j < p; ++j) tile[j * pitch + i] = 0;
    }
    sums.add(tile, pitch, static_cast<int>(padded / step));
  }
  static_assert(step == 8);
  for (Index e = 0; e < moment_record_size(p); ++e) {
    const double* const a = scratch + e * step;
    record[e] = ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
  }
}

template <class T>
void sum_wide_rows(const MatrixView<const T> rows, const double* origin, double* record, double* scratch) {
  const auto p = static_cast<int>(rows.cols());
  const Index padded = round_up(p, Gram::width);
  const Groups<double> columns{scratch, Index{tuning::gram_depth} * Gram::width,
                               static_cast<int>(padded / Gram::width)};
  double* const staging = scratch + padded * tuning::gram_depth;
  Gram gram(p, staging + padded);

  for (Index first = 0; first < rows.rows(); first += tuning::gram_depth) {
    const MatrixView<const T> part = rows.rows(first, smaller(first + tuning::gram_depth, rows.rows()));
    if (part.strides().row == 1) {
      for (int j = 0; j < padded; ++j) {
        double* const to = &columns.at(j, 0);
        for (int r = 0; r < part.rows(); ++r) to[r * Gram::width] = j < p ? part(r, j) - origin[j] : 0;
      }
    }
    for (int r = 0; r < part.rows() && part.strides().row != 1; ++r) {
      if (part.has_packed_rows()) {
        spread_row(columns, r, &part(r, 0), origin, p);
      } else {
        spread_row(columns, r, stage(part.rows(r, r + 1), 1, staging).data(), origin, p);
      }
    }
    gram.add(columns, static_cast<int>(part.rows()), LinePrefetcher(part));
  }
  gram.write(record);
}

template <class T>
void block_moments(MatrixView<const T> rows, double* record, double* scratch) {
  const Index p = rows.cols();
  double* const origin = scratch;
  find_origin(rows, origin);
  const auto sum_rows = p <= tuning::narrow_moment_dim ? sum_narrow_rows<T> : sum_wide_rows<T>;
  sum_rows(rows, origin, record, scratch + round_up(p, moment_accumulators));

  for (Index i = p - 1; i >= 0; --i) {
    const double shift = record[i] / static_cast<double>(rows.rows());
    double* __restrict const scatter = record + scatter_index(p, i, 0);
    for (Index j = 0; j <= i; ++j) scatter[j] -= shift * record[j];
    record[i] = origin[i] + shift;
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
