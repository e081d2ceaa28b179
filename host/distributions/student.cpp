#include "mvnsim/student.hpp"

#include <boost/math/special_functions/gamma.hpp>

#include "host/distributions/normal_model.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/lazy.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {

struct StudentDraws {
  StudentDraws(double df, const NormalModel& model, Device device) : mean(to_device(model.mean, device)) {
    const Kernels<double>& kernels = device.backend().kernels<double>();
    const std::vector<double> origin(model.dim());
    centred = kernels.make_factor(model.factor, model.shape, origin);
    ProgramBuilder steps;
    steps.output(0, steps.bartlett({df}, random::Purpose::student));
    chi = kernels.compile(std::move(steps).finish());
  }

  Vector<double> mean;
  Lazy<Matrix<double>> whitener;
  std::unique_ptr<Factor<double>> centred;
  std::unique_ptr<Executable> chi;
};

template <class Real>
StudentT<Real>::StudentT(double df, const Normal<Real>& scale) : df_(df), scale_(scale) {
  if (!(df > 0 && df <= 1e300)) {
    throw InvalidArgument(fmt::format("the degrees of freedom must be positive and finite, not {}", df));
  }
  draws_ = std::make_shared<const StudentDraws>(df, scale.model(), scale.device());
}

template <class Real>
void StudentT<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  require_output("the output", out, dim(), device());
  require_rows_in_stream(out.rows(), where);
  const auto tile = [&](Index first, Index count) {
    const Position at{where.seed, where.first + first};
    const Workspace rows(count, dim(), device(), stream);
    const Workspace chi(count, 1, device(), stream);
    draws_->centred->draws(rows.view(), at, stream);
    draws_->chi->run({count, at, {}, {chi.view()}}, stream);
    adjust_rows<double, Real>(
        {rows.view(), out.rows(first, first + count), std::sqrt(df_), chi.view().data(), draws_->mean.data()}, stream);
  };
  // A tile of wide rows must still be tall enough to share each pass over the factor.
  for_each_tile(device(), out.rows(), dim() + 1, tile, device().is_cpu() ? 192 : 1);
}

template <class Real>
Matrix<Real> StudentT<Real>::sample(Index n, Position where) const {
  return new_draws<Real>(*this, n, where);
}

template <class Real>
void StudentT<Real>::logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options) const {
  scale_.mahalanobis2(points, out, options);
  if (points.rows() == 0) return;
  // ln Γ(df/2 + rank/2) - ln Γ(df/2) - (rank/2)·ln(df/2), in steps that do not cancel at a large df.
  const double half = df_ / 2;
  const Index rank = scale_.rank();
  const double start = rank % 2 == 0 ? 0 : 0.5;
  double excess = start > 0 ? -std::log(boost::math::tgamma_delta_ratio(half, start) * std::sqrt(half)) : 0;
  for (Index k = 0; k < rank / 2; ++k) excess += std::log1p((start + static_cast<double>(k)) / half);
  const NormalModel& model = scale_.model();
  const double* const whitener =
      rank < dim()        ? nullptr
      : device().is_cpu() ? model.whitener().data()
                          : draws_->whitener.get([&] { return to_device(model.whitener(), device()); }).data();
  device().backend().template kernels<Real>().map(
      StudentDensities<Real>{out, df_, half + static_cast<double>(rank) / 2, scale_.log_peak() + excess, points,
                             draws_->mean.data(), whitener},
      options.stream);
}

template class StudentT<float>;
template class StudentT<double>;

}  // namespace mvnsim
