#include "mvnsim/batch.hpp"

#include "host/distributions/batch_factors.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/lazy.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {

namespace {

/// So few draws of such small members cost less if each factors its member again, with a member in each lane, than if
/// the factors pass through memory. The bits are the same.
constexpr Index refactored_dim = 8;
constexpr Index refactored_draws = 4;

Program drawing(Index p, bool from_records) {
  ProgramBuilder steps;
  const Operand normals = steps.normals(1, p, random::Purpose::normals, {});
  if (from_records) {
    const Operand factor = steps.cholesky(steps.input(p, p, Shape::lower_triangular));
    steps.output(0, steps.combine(1, steps.product_rows(normals, factor), steps.input(1, p)));
  } else {
    steps.output(0, normals);
  }
  return std::move(steps).finish();
}

}  // namespace

struct BatchModel : BatchFactors {
  BatchModel(MatrixView<const double> given_means, MatrixView<const double> covariances, double epsilon, Device on)
      : BatchFactors(given_means, covariances, epsilon, on), device(on) {
    const Index p = given_means.cols();
    const Kernels<double>& kernels = device.backend().kernels<double>();
    normals = kernels.compile(drawing(p, false));
    if (p <= refactored_dim && special.empty()) draws = kernels.compile(drawing(p, true));
    if (device.is_cpu()) return;
    if (draws) records_on_card = to_device(records, device);
    log_peaks = to_device(log_peaks, device);
    for (auto& [member, normal] : special) normal = normal.on(device);
  }

  [[nodiscard]] Index rows_each(Index rows) const {
    if (rows % records.rows() == 0) return rows / records.rows();
    throw InvalidArgument(fmt::format("{} rows cannot be shared evenly among {} members", rows, records.rows()));
  }

  /// These two are on the device, and the first call makes them.
  const double* matrices(bool inverse) const {
    const auto make = [&] { return device.is_cpu() ? transposes(inverse) : to_device(transposes(inverse), device); };
    return lazy_matrices[inverse ? 1 : 0].get(make).data();
  }
  const double* centres() const {
    return lazy_means.get([&] { return to_device(means(), device); }).data();
  }

  Device device;
  std::unique_ptr<Executable> normals;
  std::unique_ptr<Executable> draws;
  Matrix<double> records_on_card;
  Lazy<Matrix<double>> lazy_matrices[2];
  Lazy<Matrix<double>> lazy_means;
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
  return model_->device;
}

template <class Real>
Index NormalBatch<Real>::size() const {
  return model_->records.rows();
}

template <class Real>
Index NormalBatch<Real>::dim() const {
  return model_->means().cols();
}

template <class Real>
MatrixView<const double> NormalBatch<Real>::means() const {
  return model_->means();
}

template <class Real>
MatrixView<const double> NormalBatch<Real>::lower_triangles() const {
  return model_->triangles();
}

template <class Real>
void NormalBatch<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  const BatchModel& model = *model_;
  const Index p = dim();
  require_output("the output", out, p, device());
  std::uint64_t start = 0;
  const Index each = model.rows_each(out.rows());
  if (each > 0 && __builtin_mul_overflow(where.first, size(), &start)) {
    throw InvalidArgument(fmt::format("draw {} of {} members is past the end of the stream", where.first, size()));
  }
  require_rows_in_stream(out.rows(), {where.seed, start});
  if (model.draws && each <= refactored_draws) {
    const MatrixView<const double> records = (device().is_cpu() ? model.records : model.records_on_card).view();
    for (Index i = 0; i < each; ++i) {
      const MatrixView<Real> rows(&out(i, 0), size(), p, {each * out.strides().row, out.strides().col}, device());
      model.draws->run({size(), {where.seed, start + i * size()}, records, {rows}}, stream);
    }
    return;
  }
  const double* const factors = model.matrices(false);
  const double* const centres = model.centres();
  for_each_tile(device(), out.rows(), 2 * p, [&](Index first, Index count) {
    const Workspace normals(count, p, device(), stream);
    const Workspace draws(count, p, device(), stream);
    const Membership batch{size(), 1, first};
    model.normals->run({count, {where.seed, start + first}, {}, {normals.view()}}, stream);
    add_terms({.dim = p,
               .depth = p,
               .matrix = factors,
               .terms = normals.view().data(),
               .out = draws.view().data(),
               .offset = centres,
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
  const double* const inverses = model.matrices(true);
  const double* const centres = model.centres();
  for_each_tile(device(), points.rows(), 2 * p + 1, [&](Index first, Index count) {
    const MatrixView<const Real> some = points.rows(first, first + count);
    const Workspace wide(count, p, device(), stream);
    const Workspace whitened(count, p, device(), stream);
    const Workspace squares(count, 1, device(), stream);
    const Membership batch{size(), each, first};
    adjust_rows<Real, double>({some, wide.view()}, stream);
    add_terms({.dim = p,
               .depth = p,
               .matrix = inverses,
               .terms = wide.view().data(),
               .out = whitened.view().data(),
               .centre = centres,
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
