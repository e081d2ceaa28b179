// The quadratic form: transposition, mean, product and sum of squares, all on one tile in cache.
#pragma once

#include "kernels/cpu/vector/few_rows.hpp"
#include "kernels/cpu/vector/product.hpp"
#include "kernels/cpu/vector/small_factor.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T>
__attribute__((noinline)) void write_forms_singly(const T* forms, Index first, Index end, const FormOutput<T>& out,
                                                  const MatrixView<const T>& points) {
  for (Index row = first; row < end; ++row) out.write(row, forms[row - first], points);
}

/// Writes the forms of one group from row `first` on, or as many as there are points for.
template <class T>
class FormWriter {
 public:
  using L = Lanes<T>;

  MVNSIM_INLINE FormWriter(const FormOutput<T>& out, const MatrixView<const T>& points)
      : out_(out),
        points_(points),
        values_(out.values.data()),
        vector_rows_(out.values.stride() == 1 && !out.add_to_values ? points.rows() : 0),
        scale_(out.scale),
        offset_(out.offset),
        streaming_(points.cols() <= tuning::streamed_max_columns &&
                   points.rows() * Index{sizeof(T)} >= tuning::streamed_output_bytes &&
                   reinterpret_cast<std::uintptr_t>(values_) % sizeof(typename L::Real) == 0) {}
  FormWriter(const FormWriter&) = delete;
  FormWriter& operator=(const FormWriter&) = delete;
  MVNSIM_INLINE ~FormWriter() {
    if (streaming_) L::end_streams();
  }

  MVNSIM_INLINE void operator()(Index first, const typename L::Real (&q)[group_vectors]) const {
    static_assert(group_vectors == 3);
    if (first + group_rows<T> <= vector_rows_ && !L::any_nan(L::add(L::add(q[0], q[1]), q[2]))) [[likely]] {
      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors; ++v) {
        const auto value = L::fma(L::real(scale_), q[v], L::real(offset_));
        if (streaming_) {
          L::stream(value, values_ + first + v * L::count);
        } else {
          L::store(value, values_ + first + v * L::count);
        }
      }
    } else {
      T forms[group_rows<T>];
      MVNSIM_UNROLL
      for (int v = 0; v < group_vectors; ++v) L::store(q[v], forms + v * L::count);
      write_forms_singly(forms, first, smaller(first + group_rows<T>, points_.rows()), out_, points_);
    }
  }

 private:
  const FormOutput<T>& out_;
  const MatrixView<const T>& points_;
  T* values_;
  Index vector_rows_;
  T scale_;
  T offset_;
  bool streaming_;
};

template <int P, class T>
__attribute__((noinline)) void small_quadratic_form(Columns<P> /*p*/, const PackedFactor<T>& packed,
                                                    const MatrixView<const T>& points, const FormOutput<T>& out,
                                                    T* staging) {
  using L = Lanes<T>;
  const SmallFactor<T, P> factor(packed);
  const FormWriter<T> write(out, points);
  const Index n = points.rows();
  const Index direct_rows = points.is_contiguous() ? n : 0;
  const T* const data = points.data();
  Prefetcher<false> ahead(points, tuning::prefetch_bytes);
  for (Index first = 0; first < n; first += group_rows<T>) {
    const T* from = data + first * P;
    if (first + group_rows<T> > direct_rows) [[unlikely]] {
      from = stage(points.rows(first, smaller(first + group_rows<T>, n)), group_rows<T>, staging).data();
    }
    typename L::Real q[group_vectors];
    MVNSIM_UNROLL
    for (int v = 0; v < group_vectors; ++v) {
      ahead.advance<P * sizeof(typename L::Real)>();
      typename L::Real x[P];
      factor.load_rows(x, from + v * P * L::count, P);
      MVNSIM_UNROLL
      for (int j = 0; j < P; ++j) x[j] = L::sub(x[j], factor.mean[j]);
      typename L::Real y[P];
      factor.multiply(y, x);
      q[v] = L::real(0);
      MVNSIM_UNROLL
      for (const auto& output : y) q[v] = L::fma(output, output, q[v]);
    }
    write(first, q);
  }
}

template <class T>
void tiled_quadratic_form(const PackedFactor<T> factor, const MatrixView<const T>& points, const FormOutput<T>& out,
                          const Tile<T> tile) {
  using L = Lanes<T>;
  const FormWriter<T> write(out, points);
  const Index last_output = factor.layout.first_row(factor.layout.panels() - 1);
  const Index step = points.cols() > tuning::block_depth
                         ? tile.rows
                         : larger(1, tuning::read_tile_columns / points.cols()) * group_rows<T>;
  const auto tile_bytes = static_cast<Index>(step * points.cols() * sizeof(T));
  for (Index first = 0; first < points.rows(); first += step) {
    const MatrixView<const T> rows = points.rows(first, smaller(first + step, points.rows()));
    Prefetcher<false> ahead(rows, larger(tile_bytes, tuning::prefetch_bytes));
    load_tile(tile, rows, factor.mean);
    multiply_tile(factor, tile, ceil_div(rows.rows(), group_rows<T>),
                  [&](Index g, Index first_output, RegisterBlock<T>& block) __attribute__((always_inline)) {
                    T* forms = tile.forms + g * group_rows<T>;
                    typename L::Real q[group_vectors];
                    MVNSIM_UNROLL
                    for (int v = 0; v < group_vectors; ++v) {
                      ahead.advance<panel_outputs * sizeof(typename L::Real)>();
                      q[v] = first_output == 0 ? L::real(0) : L::load(forms + v * L::count);
                      MVNSIM_UNROLL
                      for (const auto& output : block.sum) q[v] = L::fma(output[v], output[v], q[v]);
                      L::store(q[v], forms + v * L::count);
                    }
                    if (first_output == last_output) write(first + g * group_rows<T>, q);
                  });
  }
}

template <class T>
void quadratic_form(const PackedFactor<T>& factor, MatrixView<const T> points, const FormOutput<T>& out, T* scratch) {
  if (const FewRows<T> few(factor, points.rows(), scratch); few.count > 0) {
    few.load(points);
    few.multiply();
    for (Index row = 0; row < few.count; ++row) {
      T q = 0;
      for (Index i = 0; i < factor.layout.rows; ++i) q = OneLane<T>::fma(few.out(row)[i], few.out(row)[i], q);
      out.write(few.first + row, q, points);
    }
    points = points.rows(0, few.first);
  }
  const Tile<T> tile(factor.layout, scratch);
  // The tiled kernel reads other layouts in place, where the small one would have to copy them.
  const bool suits_small = points.is_contiguous() || points.cols() < panel_outputs;
  if (!suits_small || !if_small<tuning::small_form_columns>(factor.layout, [&](auto columns) {
        small_quadratic_form(columns, factor, points, out, tile.staging);
      })) {
    tiled_quadratic_form(factor, points, out, tile);
  }
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
