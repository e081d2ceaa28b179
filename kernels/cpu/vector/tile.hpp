// A tile's scratch memory, and the way of rows into it.
#pragma once

#include "kernels/cpu/tile_kernels.hpp"

#ifdef MVNSIM_HWY_TARGETS
#include "kernels/cpu/vector/highway_lanes.hpp"
#else
#include "kernels/cpu/vector/single_lanes.hpp"
#endif

namespace mvnsim::cpu::MVNSIM_ISA {

using tuning::group_vectors;
using tuning::panel_outputs;

template <class T>
inline constexpr Index group_rows = Index{group_vectors} * Lanes<T>::count;

inline constexpr Index cache_line = 64;

template <class T>
struct Tile {
  MVNSIM_INLINE Tile(const PanelLayout& layout, T* scratch)
      : rows(layout.tile_groups() * group_rows<T>),
        group_size(layout.tile_columns() * group_rows<T>),
        columns(scratch),
        sums(columns + rows * layout.tile_columns()),
        forms(sums + rows * tuning::block_depth),
        staging(forms + rows) {}

  /// Column j of the group starts j·group_rows further on.
  [[nodiscard]] MVNSIM_INLINE T* group(Index g) const { return columns + g * group_size; }

  Index rows;
  Index group_size;
  T* columns;
  T* sums;
  T* forms;
  T* staging;
};

/// Whether Lanes::load_columns and store_columns can reach the view's rows.
template <class T>
MVNSIM_INLINE bool has_vector_layout(const MatrixView<T>& view) {
  return view.cols() < panel_outputs ? view.is_contiguous() : view.has_packed_rows();
}

/// Converts `from` into contiguous rows, padded to `rows` by repeating the last.
template <class From, class T>
MatrixView<const T> stage(MatrixView<const From> from, Index rows, T* __restrict staging) {
  const Index p = from.cols();
  if (from.is_contiguous()) {
    for (Index i = 0; i < from.size(); ++i) staging[i] = from.data()[i];
  } else {
    for (Index i = 0; i < from.rows(); ++i) {
      for (Index j = 0; j < p; ++j) staging[i * p + j] = from(i, j);
    }
  }
  for (Index i = from.size(); i < rows * p; ++i) staging[i] = staging[i - p];
  return {staging, rows, p};
}

/// Writes column j of `Vectors` vectors of rows, less origin[j], to out + j·pitch.
/// The rows have the vector layout, or are column-major.
template <int Vectors, class T>
MVNSIM_INLINE void transpose_in(const MatrixView<const T>& rows, Index first, const T* origin, T* out, Index pitch) {
  using L = Lanes<T>;
  const Index p = rows.cols();
  const Index row_pitch = rows.strides().row;
  const auto columns_from = [&]<int P>(Index j) __attribute__((always_inline)) {
    typename L::Real centre[P];
    MVNSIM_UNROLL
    for (int k = 0; k < P; ++k) centre[k] = L::real(origin[j + k]);
    MVNSIM_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      typename L::Real c[P];
      L::load_columns(c, &rows(first + v * L::count, j), row_pitch);
      MVNSIM_UNROLL
      for (int k = 0; k < P; ++k) L::store(L::sub(c[k], centre[k]), out + (j + k) * pitch + v * L::count);
    }
  };
  if (row_pitch == 1) {
    for (Index j = 0; j < p; ++j) columns_from.template operator()<1>(j);
  } else if (p >= panel_outputs) {
    for (Index j = 0; j < p; j += panel_outputs) {
      columns_from.template operator()<panel_outputs>(smaller(j, p - panel_outputs));
    }
  } else if (p == 3) {
    columns_from.template operator()<3>(0);
  } else if (p == 2) {
    columns_from.template operator()<2>(0);
  } else {
    columns_from.template operator()<1>(0);
  }
}

/// Fills the first groups of the tile with rows less the mean.
template <class T>
MVNSIM_INLINE void load_tile(const Tile<T>& tile, const MatrixView<const T>& rows, const T* mean) {
  const bool direct = has_vector_layout(rows) || rows.strides().row == 1;
  for (Index g = 0, first = 0; first < rows.rows(); ++g, first += group_rows<T>) {
    MatrixView<const T> group = rows.rows(first, smaller(first + group_rows<T>, rows.rows()));
    if (!direct || group.rows() < group_rows<T>) group = stage(group, group_rows<T>, tile.staging);
    transpose_in<group_vectors>(group, 0, mean, tile.group(g), group_rows<T>);
  }
}

/// Asks for memory a little at a time, from inside arithmetic, so that the wait for it is hidden.
template <bool ForWriting>
class Prefetcher {
 public:
  /// Does nothing for a view that is not one run of memory.
  template <class T>
  MVNSIM_INLINE Prefetcher(const MatrixView<T>& view, Index bytes_ahead)
      : next_(reinterpret_cast<std::uintptr_t>(view.data()) + bytes_ahead), active_(view.is_contiguous()) {}

  template <Index Bytes>
  MVNSIM_INLINE void advance() {
    if (!active_) return;
    MVNSIM_UNROLL
    for (Index byte = 0; byte < Bytes; byte += cache_line) {
      __builtin_prefetch(reinterpret_cast<const void*>(next_ + byte), ForWriting);  // NOLINT(performance-no-int-to-ptr)
    }
    next_ += Bytes;
  }

 private:
  std::uintptr_t next_;
  bool active_;
};

/// The same, one line at a time and into L2, for as much memory as a view has, straight after it.
class LinePrefetcher {
 public:
  LinePrefetcher() = default;
  template <class T>
  explicit MVNSIM_INLINE LinePrefetcher(const MatrixView<T>& view)
      : next_(reinterpret_cast<std::uintptr_t>(view.data()) + view.size() * sizeof(T)),
        end_(view.is_contiguous() ? next_ + view.size() * sizeof(T) : 0) {}

  MVNSIM_INLINE void next_line() {
    if (next_ >= end_) return;
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    next_ += cache_line;
  }

 private:
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

}  // namespace mvnsim::cpu::MVNSIM_ISA
