#include "kernels/cuda/paths.hpp"
#include "kernels/cuda/row_kernels.hpp"

namespace mvnsim::cuda {
namespace {

template <class Real, int P>
class RowPath final : public Factor<Real> {
 public:
  RowPath(const Card& card, MatrixView<const double> matrix, VectorView<const double> mean)
      : card_(card), factor_(matrix, mean) {}

  void draws(MatrixView<Real> out, Position where, Stream stream) const override {
    run(RowDraws<Real, P>{factor_, out, Rows::packet_rows(out), where}, out.rows(), stream);
  }

  void quadratic_form(MatrixView<const Real> points, const FormOutput<Real>& out, Stream stream) const override {
    run(RowForms<Real, P>{factor_, points, Rows::packet_rows(points), out}, points.rows(), stream);
  }

 private:
  using Rows = Batch<Real, P>;

  template <class Kernel>
  void run(const Kernel& kernel, Index rows, Stream stream) const {
    constexpr Index warps = tuning::rows_threads / warp_size;
    const CurrentCard current = card_.select();
    launch(
        card_, kernel,
        {ceil_div(rows, warps * Rows::rows), tuning::rows_threads, warps * Rows::shared_values * Index{sizeof(Real)}},
        stream);
  }

  const Card& card_;
  SmallFactor<Real, P> factor_;
};

template <class Real, int P>
std::unique_ptr<Factor<Real>> make_up_to(const Card& card, MatrixView<const double> matrix,
                                         VectorView<const double> mean) {
  if constexpr (P > 1) {
    if (matrix.rows() < P) return make_up_to<Real, P - 1>(card, matrix, mean);
  }
  return std::make_unique<RowPath<Real, P>>(card, matrix, mean);
}

}  // namespace

template <class Real>
std::unique_ptr<Factor<Real>> make_row_factor(const Card& card, MatrixView<const double> matrix,
                                              VectorView<const double> mean) {
  return make_up_to<Real, tuning::rows_max_dim>(card, matrix, mean);
}

template std::unique_ptr<Factor<float>> make_row_factor(const Card&, MatrixView<const double>,
                                                        VectorView<const double>);
template std::unique_ptr<Factor<double>> make_row_factor(const Card&, MatrixView<const double>,
                                                         VectorView<const double>);

}  // namespace mvnsim::cuda
