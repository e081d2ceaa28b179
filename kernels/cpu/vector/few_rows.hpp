// A factor times the few rows that would leave a group nearly empty. Here the lanes hold a panel's four outputs. Each
// output has the same fma chain as in a tile, and so the same bits.
#pragma once

#include "kernels/cpu/vector/tile.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T>
class FewRows {
 public:
  /// Takes the last of `rows` rows, if they are few.
  MVNSIM_INLINE FewRows(const PackedFactor<T>& factor, Index rows, T* scratch)
      : count(factor.layout.cols > tuning::small_draw_columns && rows % group_rows<T> <= tuning::few_rows
                  ? rows % group_rows<T>
                  : 0),
        first(rows - count),
        factor_(factor),
        in_(scratch),
        out_(scratch + tuning::few_rows * factor.layout.cols) {}

  [[nodiscard]] MVNSIM_INLINE T* in(Index row) const { return in_ + row * factor_.layout.cols; }
  [[nodiscard]] MVNSIM_INLINE T* out(Index row) const { return out_ + row * (factor_.layout.rows + panel_outputs); }

  /// Reads its rows, less the factor's mean.
  MVNSIM_INLINE void load(const MatrixView<const T>& all) const {
    for (Index row = 0; row < count; ++row) {
      for (Index j = 0; j < all.cols(); ++j) in(row)[j] = all(first + row, j) - factor_.mean[j];
    }
  }

  MVNSIM_INLINE void store(const MatrixView<T>& all, const T* offset) const {
    for (Index row = 0; row < count; ++row) {
      for (Index i = 0; i < all.cols(); ++i) all(first + row, i) = out(row)[i] + offset[i];
    }
  }

  __attribute__((noinline)) void multiply() const {
    constexpr int at_once = 8;
    // The odd panels come first, where a triangle is cheapest.
    const Index odd = factor_.layout.panels() % at_once;
    Index panel = 0;
    for (; panel < odd % 2; ++panel) multiply_panels<1>(panel);
    for (; panel < odd; panel += 2) multiply_panels<2>(panel);
    for (; panel < factor_.layout.panels(); panel += at_once) multiply_panels<at_once>(panel);
  }

  const Index count;
  const Index first;

 private:
  struct Quad {
    using L = Lanes<T, panel_outputs>;
    static constexpr int parts = panel_outputs / L::count;

    MVNSIM_INLINE Quad() {
      for (auto& sum : sums) sum = L::real(0);
    }
    MVNSIM_INLINE void add(const T* column, T x) {
      for (int v = 0; v < parts; ++v) sums[v] = L::fma(L::load(column + v * L::count), L::real(x), sums[v]);
    }
    MVNSIM_INLINE void store(T* to) const {
      for (int v = 0; v < parts; ++v) L::store(sums[v], to + v * L::count);
    }

    typename L::Real sums[parts];
  };

  template <int Panels>
  MVNSIM_INLINE void multiply_panels(Index first_panel) const {
    const PanelLayout layout = factor_.layout;
    const auto full_columns = [&](int q) __attribute__((always_inline)) {
      return layout.triangular ? layout.first_row(first_panel + q) : layout.cols;
    };
    const T* panels[Panels];
    for (int q = 0; q < Panels; ++q) panels[q] = factor_.panels + layout.offset(first_panel + q);
    for (Index row = 0; row < count; ++row) {
      const T* const x = in(row);
      Quad sums[Panels];
      for (Index k = 0; k < full_columns(0); ++k) {
        MVNSIM_UNROLL
        for (int q = 0; q < Panels; ++q) sums[q].add(panels[q] + k * panel_outputs, x[k]);
      }
      MVNSIM_UNROLL
      for (int q = 0; q < Panels; ++q) {
        for (Index k = full_columns(0); k < full_columns(q); ++k) sums[q].add(panels[q] + k * panel_outputs, x[k]);
        const Index top = layout.first_row(first_panel + q);
        T* const y = out(row) + top;
        sums[q].store(y);
        for (int k = 0; k < panel_outputs && layout.triangular; ++k) {
          for (int i = k; i < panel_outputs; ++i) {
            y[i] = OneLane<T>::fma(panels[q][(top + k) * panel_outputs + i], x[top + k], y[i]);
          }
        }
      }
    }
  }

  PackedFactor<T> factor_;
  T* in_;
  T* out_;
};

}  // namespace mvnsim::cpu::MVNSIM_ISA
