#include "kernels/cpu/factor.hpp"

#include <cstdint>

#include "kernels/cpu/parallel.hpp"

namespace mvnsim::cpu {

template <class Real>
PanelFactor<Real>::PanelFactor(const TileKernels<Real>& kernels, MatrixView<const double> matrix, Shape shape,
                               VectorView<const double> mean)
    : kernels_(kernels),
      layout_{matrix.rows(), matrix.cols(), shape == Shape::lower_triangular},
      panels_(make_owned<Real>(layout_.offset(layout_.panels()))),
      mean_(make_owned<Real>(matrix.cols())) {
  for (Index j = 0; j < matrix.cols(); ++j) mean_[j] = mean.size() > 0 ? static_cast<Real>(mean[j]) : 0;

  constexpr Index height = PanelLayout::height;
  for_each_range(
      layout_.panels(), 1, height * matrix.cols() * tuning::work_per_value_read, [&](Index begin, Index end) {
        for (Index panel = begin; panel < end; ++panel) {
          Real* to = panels_.get() + layout_.offset(panel);
          const Index first = layout_.first_row(panel);
          const Index rows = panel == 0 ? height - layout_.padding() : height;
          for (Index k = 0; k < layout_.depth(panel); ++k) {
            for (Index i = 0; i < height; ++i) {
              to[k * height + i] = i < rows && k < matrix.cols() ? static_cast<Real>(matrix(first + i, k)) : 0;
            }
          }
        }
      });
}

template <class Real>
Index PanelFactor<Real>::work_per_row(Index work_per_value) const {
  const Index products = layout_.triangular ? triangle_index(layout_.rows, 0) : layout_.rows * layout_.cols;
  return (products + work_per_value * layout_.cols) * Index{sizeof(Real)} / Index{sizeof(double)};
}

template <class Real>
Index PanelFactor<Real>::grain(Index rows) const {
  const Index pair = 2 * kernels_.group_rows;
  const Index pieces = round_up(ceil_div(larger(rows, 1), tile_rows()), max_threads());
  return larger((rows / pieces + pair / 2) / pair, 1) * pair;
}

template <class Real>
void PanelFactor<Real>::draws(MatrixView<Real> out, Position where, Stream /*stream*/) const {
  for_each_range(out.rows(), grain(out.rows()), work_per_row(tuning::work_per_normal), [&](Index begin, Index end) {
    while (begin < end) {
      const std::uint64_t row = where.first + static_cast<std::uint64_t>(begin);
      const Index before_carry = (Index{1} << 32) - static_cast<std::uint32_t>(row);
      const Index count = smaller(end - begin, before_carry);
      kernels_.draws(packed(), out.rows(begin, begin + count), {where.seed, row}, scratch());
      begin += count;
    }
  });
}

template <class Real>
void PanelFactor<Real>::quadratic_form(MatrixView<const Real> points, const FormOutput<Real>& out,
                                       Stream /*stream*/) const {
  for_each_range(points.rows(), grain(points.rows()), work_per_row(tuning::work_per_value_read),
                 [&](Index begin, Index end) {
                   kernels_.quadratic_form(packed(), points.rows(begin, end), out.slice(begin, end), scratch());
                 });
}

template <class Real>
void PanelFactor<Real>::affine(MatrixView<const Real> points, const Real* offset, MatrixView<Real> out) const {
  for_each_range(points.rows(), grain(points.rows()), work_per_row(2 * tuning::work_per_value_read),
                 [&](Index begin, Index end) {
                   kernels_.affine(packed(), offset, points.rows(begin, end), out.rows(begin, end), scratch());
                 });
}

template <class Real>
PanelTransform<Real>::PanelTransform(const TileKernels<Real>& kernels, MatrixView<const double> matrix,
                                     VectorView<const double> centre, VectorView<const double> offset)
    : factor_(kernels, matrix, Shape::dense, centre), offset_(larger(matrix.rows(), PanelLayout::height)) {
  for (Index i = 0; i < offset.size(); ++i) offset_[i] = static_cast<Real>(offset[i]);
}

template class PanelTransform<float>;
template class PanelTransform<double>;
template class PanelFactor<float>;
template class PanelFactor<double>;

}  // namespace mvnsim::cpu
