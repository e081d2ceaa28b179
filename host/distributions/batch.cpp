#include "mvnsim/batch.hpp"

#include "host/distributions/batch_factors.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/lazy.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {

/// All but the triangles are on the device.
struct BatchModel : BatchFactors {
  BatchModel(MatrixView<const double> given_means, MatrixView<const double> covariances, double epsilon, Device device)
      : BatchFactors(given_means, covariances, epsilon, device), means(to_device(given_means, device)) {
    ProgramBuilder steps;
    steps.output(0, steps.normals(1, means.cols(), random::Purpose::normals, {}));
    normals = device.backend().kernels<double>().compile(std::move(steps).finish());
    if (device.is_cpu()) return;
    factors = to_device(factors, device);
    log_peaks = to_device(log_peaks, device);
    for (auto& [member, normal] : special) normal = normal.on(device);
  }

  [[nodiscard]] Index rows_each(Index rows) const {
    if (rows % means.rows() == 0) return rows / means.rows();
    throw InvalidArgument(fmt::format("{} rows cannot be shared evenly among {} members", rows, means.rows()));
  }

  const Matrix<double>& inverses() const {
    const Device device = means.view().device();
    return lazy_inverses.get([&] { return device.is_cpu() ? whiteners() : to_device(whiteners(), device); });
  }

  Matrix<double> means;
  Lazy<Matrix<double>> lazy_inverses;
  std::unique_ptr<Executable> normals;
};

template <class Real>
NormalBatch<Real>::NormalBatch(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon,
                               Device device) {
  const Index p = require_matrix_dim(means.cols());
  require_input("the array of means", means, p, Device::cpu());
  require_input("the array of covariances", covariances, p * p, Device::cpu());
  if (means.size() == 0 || means.rows() != covariances.rows()) {
    throw InvalidArgument(
        fmt::format("a batch needs as many means as covariances, and some, but has {} and {} of dimension {}",
                    means.rows(), covariances.rows(), p));
  }
  model_ = std::make_shared<const BatchModel>(means, covariances, epsilon, device);
}

template <class Real>
Device NormalBatch<Real>::device() const {
  return model_->means.view().device();
}

template <class Real>
Index NormalBatch<Real>::size() const {
  return model_->means.rows();
}

template <class Real>
Index NormalBatch<Real>::dim() const {
  return model_->means.cols();
}

template <class Real>
MatrixView<const double> NormalBatch<Real>::means() const {
  return model_->means;
}

template <class Real>
MatrixView<const double> NormalBatch<Real>::lower_triangles() const {
  return model_->triangles;
}

template <class Real>
void NormalBatch<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  const BatchModel& model = *model_;
  const Index p = dim();
  require_output("the output", out, p, device());
  std::uint64_t start = 0;
  if (model.rows_each(out.rows()) > 0 && __builtin_mul_overflow(where.first, size(), &start)) {
    throw InvalidArgument(fmt::format("draw {} of {} members is past the end of the stream", where.first, size()));
  }
  require_rows_in_stream(out.rows(), {where.seed, start});
  for_each_tile(device(), out.rows(), 2 * p, [&](Index first, Index count) {
    const Workspace normals(count, p, device(), stream);
    const Workspace draws(count, p, device(), stream);
    const Membership batch{size(), 1, first};
    model.normals->run({count, {where.seed, start + first}, {}, {normals.view()}}, stream);
    add_terms({.dim = p,
               .depth = p,
               .matrix = model.factors.data(),
               .terms = normals.view().data(),
               .out = draws.view().data(),
               .offset = model.means.data(),
               .batch = batch},
              count, device(), stream);
    adjust_rows<double, Real>({.from = draws.view(), .to = out, .batch = batch}, stream);
  });
}

template <class Real>
void NormalBatch<Real>::logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options) const {
  const BatchModel& model = *model_;
  const Index p = dim();
  const Stream stream = options.stream;
  require_rows_to_values(points, out, p, device());
  const Index each = model.rows_each(points.rows());
  const Matrix<double>& inverses = model.inverses();
  for_each_tile(device(), points.rows(), 2 * p + 1, [&](Index first, Index count) {
    const MatrixView<const Real> some = points.rows(first, first + count);
    const Workspace wide(count, p, device(), stream);
    const Workspace whitened(count, p, device(), stream);
    const Workspace squares(count, 1, device(), stream);
    const Membership batch{size(), each, first};
    adjust_rows<Real, double>({some, wide.view()}, stream);
    add_terms({.dim = p,
               .depth = p,
               .matrix = inverses.data(),
               .terms = wide.view().data(),
               .out = whitened.view().data(),
               .centre = model.means.data(),
               .batch = batch},
              count, device(), stream);
    sum_rows({SumRows::Of::squares, whitened.view(), squares.view().data()}, stream);
    device().backend().template kernels<Real>().map(
        ConcludeDensities<Real>{some, squares.view().data(), out.slice(first, first + count), -0.5,
                                model.log_peaks.data(), batch},
        stream);
  });

  options.point_epsilon = std::max<double>(options.point_epsilon, std::numeric_limits<Real>::epsilon());
  for (const auto& entry : model.special) {
    for_each_tile(device(), each, p + 1, [&](Index first, Index count) {
      const Index begin = entry.first * each + first;
      const Workspace wide(count, p, device(), stream);
      const Workspace values(count, 1, device(), stream);
      adjust_rows<Real, double>({points.rows(begin, begin + count), wide.view()}, stream);
      entry.second.logpdf(wide.view(), {values.view().data(), count, device()}, options);
      adjust_rows<double, Real>({values.view(), out.slice(begin, begin + count).as_column()}, stream);
    });
  }
}

template class NormalBatch<float>;
template class NormalBatch<double>;

}  // namespace mvnsim
