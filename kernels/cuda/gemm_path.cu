// cuBLAS chooses its kernel, and so its order of summation, by shape and alignment. Every call for one factor therefore
// has the same shape, on our own aligned tiles, and a row of the stream always has the same place in its tile.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/cuda/gemm.hpp"
#include "kernels/cuda/gemm_kernels.hpp"
#include "kernels/cuda/paths.hpp"

namespace mvnsim::cuda {
namespace {

template <class Real>
class GemmPath final : public Factor<Real>, public Transform<Real> {
 public:
  GemmPath(const Card& card, MatrixView<const double> matrix, Shape shape, VectorView<const double> mean,
           VectorView<const double> offset)
      : card_(card),
        outputs_(static_cast<int>(round_up(matrix.rows(), alignment))),
        inputs_(static_cast<int>(round_up(matrix.cols(), alignment))),
        pitch_(std::max(inputs_, outputs_)),
        triangular_(shape == Shape::lower_triangular) {
    if (sizeof(Real) == 4) refuse_forced_tf32();
    // A wide matrix gets fewer rows a tile, and taller panels to make up for it. A narrow one gets more rows.
    const Index fitting_rows = tuning::chunk_bytes_per_sm / (pitch_ * Index{sizeof(Real)});
    const Index wanted_rows = tuning::gemm_rows_per_sm * ceil_div(tuning::gemm_panel_outputs, pitch_);
    const Index rows_per_sm = std::min(fitting_rows, wanted_rows);
    tile_rows_ =
        static_cast<int>(std::max(floor_power_of_two(rows_per_sm * card.multiprocessors()), tuning::gemm_rows_per_sm));
    panel_ = triangular_
                 ? static_cast<int>(tuning::gemm_panel_outputs * ceil_div(tuning::gemm_rows_per_sm, rows_per_sm))
                 : outputs_;

    std::vector<Real> packed((outputs_ + Index{2}) * pitch_);
    for (Index j = 0; j < mean.size(); ++j) packed[j] = static_cast<Real>(mean[j]);
    for (Index i = 0; i < offset.size(); ++i) packed[pitch_ + i] = static_cast<Real>(offset[i]);
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (Index j = 0; j < matrix.cols(); ++j) packed[(i + 2) * pitch_ + j] = static_cast<Real>(matrix(i, j));
    }
    packed_ = card.upload(packed.data(), std::ssize(packed));
    card.start_libraries();
  }

  void draws(MatrixView<Real> out, Position where, Stream stream) const override {
    const auto skipped = static_cast<int>(where.first % static_cast<std::uint64_t>(tile_rows_));
    for_each_tile(
        out.rows(), skipped, stream,
        [&](const GemmTile<Real>& tile, Index done) {
          launch_map(card_, FillNormals<Real>{tile, {where.seed, where.first + done - tile.skipped}}, stream);
        },
        [&](const GemmTile<Real>& products, Index done) {
          launch_rows(AddMean<Real>{products, mean(), out.rows(done, done + products.used)}, stream);
        });
  }

  void quadratic_form(MatrixView<const Real> points, const FormOutput<Real>& out, Stream stream) const override {
    for_each_product(points, stream, [&](const GemmTile<Real>& products, Index done) {
      const Index end = done + products.used;
      launch_rows(SumSquares<Real>{products, outputs_, points.rows(done, end), out.slice(done, end)}, stream);
    });
  }

  void apply(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const override {
    for_each_product(points, stream, [&](const GemmTile<Real>& products, Index done) {
      launch_rows(AddMean<Real>{products, mean() + pitch_, out.rows(done, done + products.used)}, stream);
    });
  }

 private:
  /// Sizes are padded with zeros to this multiple, which cuBLAS's fastest kernels need.
  static constexpr Index alignment = 8;

  [[nodiscard]] const Real* mean() const { return packed_.get(); }
  [[nodiscard]] const Real* matrix_row(Index i) const { return packed_.get() + (i + 2) * pitch_; }

  template <class Job>
  void launch_rows(const Job& job, Stream stream) const {
    launch(card_, WarpPerRow<Job>{job},
           {ceil_div(job.rows(), tuning::plain_threads / warp_size), tuning::plain_threads}, stream);
  }

  template <class Finish>
  void for_each_product(MatrixView<const Real> points, Stream stream, Finish finish) const {
    const auto centre = [&](const GemmTile<Real>& tile, Index done) {
      launch_rows(SubtractMean<Real>{points.rows(done, done + tile.used), mean(), tile}, stream);
    };
    for_each_tile(points.rows(), 0, stream, centre, finish);
  }

  /// Calls fill(tile, rows done), multiplies, and calls finish(products, rows done).
  template <class Fill, class Finish>
  void for_each_tile(Index rows, int skipped, Stream stream, Fill fill, Finish finish) const {
    const CurrentCard current = card_.select();
    const auto input = card_.template scratch<Real>(Index{tile_rows_} * pitch_, stream);
    const auto output = card_.template scratch<Real>(Index{tile_rows_} * pitch_, stream);
    const auto cublas = card_.cublas(stream);
    for (Index done = 0; done < rows; skipped = 0) {
      const auto used = static_cast<int>(std::min<Index>(tile_rows_ - skipped, rows - done));
      fill(GemmTile<Real>{input.get(), tile_rows_, pitch_, skipped, used}, done);
      // To column-major cuBLAS our matrix is Aᵀ, and each of our rows is a column. A panel stops at its diagonal.
      for (int top = 0; top < outputs_; top += panel_) {
        const int bottom = std::min(top + panel_, outputs_);
        check(gemm(cublas.handle, bottom - top, tile_rows_, triangular_ ? bottom : inputs_, matrix_row(top),
                   input.get(), pitch_, output.get() + top),
              "multiplying by the factor");
      }
      finish(GemmTile<Real>{output.get(), tile_rows_, pitch_, skipped, used}, done);
      done += used;
    }
  }

  const Card& card_;
  int outputs_;
  int inputs_;
  int pitch_;
  bool triangular_;
  int tile_rows_ = 0;
  int panel_ = 0;
  DeviceArray<Real> packed_;  ///< The mean, the offset, then the rows of the matrix.
};

}  // namespace

template <class Real>
std::unique_ptr<Factor<Real>> make_gemm_factor(const Card& card, MatrixView<const double> matrix, Shape shape,
                                               VectorView<const double> mean) {
  return std::make_unique<GemmPath<Real>>(card, matrix, shape, mean, VectorView<const double>());
}

template <class Real>
std::unique_ptr<Transform<Real>> make_gemm_transform(const Card& card, MatrixView<const double> matrix,
                                                     VectorView<const double> centre, VectorView<const double> offset) {
  return std::make_unique<GemmPath<Real>>(card, matrix, Shape::dense, centre, offset);
}

template std::unique_ptr<Transform<float>> make_gemm_transform(const Card&, MatrixView<const double>,
                                                               VectorView<const double>, VectorView<const double>);
template std::unique_ptr<Transform<double>> make_gemm_transform(const Card&, MatrixView<const double>,
                                                                VectorView<const double>, VectorView<const double>);
template std::unique_ptr<Factor<float>> make_gemm_factor(const Card&, MatrixView<const double>, Shape,
                                                         VectorView<const double>);
template std::unique_ptr<Factor<double>> make_gemm_factor(const Card&, MatrixView<const double>, Shape,
                                                          VectorView<const double>);

}  // namespace mvnsim::cuda
