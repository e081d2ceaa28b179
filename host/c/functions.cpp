// The C interface converts its arguments and calls the C++ one.
#include <cmath>
#include <vector>

#include "host/c/boundary.hpp"
#include "host/runtime/arguments.hpp"

using namespace mvnsim;     // NOLINT(google-build-using-namespace)
using namespace mvnsim::c;  // NOLINT(google-build-using-namespace)

namespace {

template <class Real>
Index row_size(const Normal<Real>& normal) {
  return normal.dim();
}

template <class Real>
Index row_size(const WishartFamily<Real>& wishart) {
  return wishart.dim() * wishart.dim();
}

template <class Handle, class Real>
mvnsim_status sample(const Handle* handle, Index n, Position where, Real* out, const mvnsim_stream* on_card) {
  return guarded([&] {
    const auto& law = typed<Real>(handle);
    const Arrays arrays(law.device(), n, on_card);
    require_rows_in_stream(n, where);
    arrays.run([&](Index first, Stream stream,
                   MatrixView<Real> rows) { law.sample(rows, {where.seed, where.first + first}, stream); },
               arrays.view(out, row_size(law), "the output"));
  });
}

enum class Measure { logpdf, distance };

template <Measure Wanted, class Handle, class Real>
mvnsim_status evaluate(const Handle* handle, Index n, const Real* points, Real* out, const mvnsim_stream* on_card) {
  return guarded([&] {
    const auto& law = typed<Real>(handle);
    const Arrays arrays(law.device(), n, on_card);
    const auto work = [&](Index /*first*/, Stream stream, MatrixView<const Real> rows, MatrixView<Real> column) {
      const VectorView<Real> values(column.data(), column.rows(), column.device());
      if constexpr (Wanted == Measure::logpdf) {
        law.logpdf(rows, values, {stream});
      } else {
        law.mahalanobis2(rows, values, {stream});
      }
    };
    arrays.run(work, arrays.view(points, row_size(law), "the input"), arrays.view(out, 1, "the output"));
  });
}

template <class Real>
mvnsim_status find_moments(Index n, Index dim, const Real* rows, double* mean, double* covariance) {
  return guarded([&] {
    required(mean, "the mean");
    required(covariance, "the covariance");
    const Moments found = moments(MatrixView<const Real>(rows, n, dim));
    std::copy_n(found.mean.data(), dim, mean);
    std::copy_n(found.cov.data(), dim * dim, covariance);
  });
}

template <class Real>
mvnsim_status statistics(const mvnsim_normal* normal, const char* law, Index n, Index replicates, Position where,
                         Real* means, Real* covariances, const mvnsim_stream* on_card) {
  return guarded([&] {
    const Parent<Real> parent(typed<Real>(normal), &required(law, "the parent"));
    const Arrays arrays(parent.device(), replicates, on_card);
    require_rows_in_stream(replicates, where);
    const auto work = [&](Index first, Stream stream, MatrixView<Real> some_means, MatrixView<Real> some_covariances) {
      sample_statistics(parent, n, some_means, some_covariances, {where.seed, where.first + first}, stream);
    };
    arrays.run(work, arrays.view(means, parent.dim(), "the array of means"),
               arrays.view(covariances, parent.dim() * parent.dim(), "the array of covariances"));
  });
}

/// Calls use(the handle's distribution, of either type).
template <class Handle, class Use>
mvnsim_status with(const Handle* handle, Use use) {
  return guarded([&] { std::visit(use, required(handle, "the handle").value); });
}

mvnsim_estimate to_c(const std::optional<Estimate>& estimate) {
  return estimate ? mvnsim_estimate{estimate->value, estimate->se} : mvnsim_estimate{NAN, NAN};
}

}  // namespace

const char* mvnsim_version() { return version(); }

mvnsim_status mvnsim_set_num_threads(int count) {
  return guarded([&] { set_num_threads(count); });
}

mvnsim_status mvnsim_normal_create(int64_t dim, const double* mean, const double* covariance, mvnsim_dtype dtype,
                                   const char* device, mvnsim_normal** normal) {
  return guarded([&] {
    required(normal, "the place for the handle") = nullptr;
    if (dim < 1) throw InvalidArgument(fmt::format("the dimension must be 1 or more, not {}", dim));
    check_dimension(dim);
    const std::vector<double> zeros(dim);
    const VectorView<const double> centre(mean != nullptr ? mean : zeros.data(), dim);
    const MatrixView<const double> matrix(covariance, dim, dim);
    const Device on = device != nullptr ? Device::parse(device) : Device::cpu();
    if (dtype == MVNSIM_FLOAT64) {
      *normal = new mvnsim_normal{Normal<double>(centre, matrix, on)};
    } else if (dtype == MVNSIM_FLOAT32) {
      *normal = new mvnsim_normal{Normal<float>(centre, matrix, on)};
    } else {
      throw InvalidArgument("the dtype is neither MVNSIM_FLOAT64 nor MVNSIM_FLOAT32");
    }
  });
}

void mvnsim_normal_destroy(mvnsim_normal* normal) { delete normal; }

mvnsim_status mvnsim_normal_describe(const mvnsim_normal* normal, mvnsim_normal_info* info) {
  return with(normal, [&](const auto& law) {
    required(info, "the info") = {law.dim(), law.rank(), law.log_det(), law.device().info().id.c_str()};
  });
}

mvnsim_status mvnsim_normal_factor(const mvnsim_normal* normal, double* factor) {
  return with(normal, [&](const auto& law) { copy<double>(law.factor(), {factor, law.dim(), law.dim()}); });
}

mvnsim_status mvnsim_normal_prepare(const mvnsim_normal* normal) {
  return with(normal, [](const auto& law) { law.prepare(); });
}

mvnsim_status mvnsim_wishart_create(double df, const mvnsim_normal* scale, int inverse, mvnsim_wishart** wishart) {
  if (wishart != nullptr) *wishart = nullptr;
  return with(scale, [&]<class Real>(const Normal<Real>& normal) {
    required(wishart, "the place for the handle");
    using Either = WishartFamily<Real>;
    *wishart =
        new mvnsim_wishart{inverse != 0 ? Either(InverseWishart<Real>(df, normal)) : Either(Wishart<Real>(df, normal))};
  });
}

void mvnsim_wishart_destroy(mvnsim_wishart* wishart) { delete wishart; }

mvnsim_status mvnsim_wishart_prepare(const mvnsim_wishart* wishart) {
  return with(wishart, [](const auto& law) { law.prepare(); });
}

mvnsim_status mvnsim_clt(const mvnsim_normal* normal, const char* parent, int64_t n, int64_t replicates, uint64_t seed,
                         double alpha, mvnsim_clt_result* result) {
  return with(normal, [&]<class Real>(const Normal<Real>& moments) {
    required(result, "the result");
    const CltSize size =
        clt_study(Parent<Real>(moments, &required(parent, "the parent")), {{n}, replicates, seed, alpha, {}, true})
            .sizes[0];
    *result = {size.failed,         to_c(size.mean_error),     to_c(size.cov_error),
               to_c(size.coverage), to_c(size.hotelling_size), size.ks_chi2,
               size.ks_marginal,    size.ks_noise_floor};
  });
}

mvnsim_status mvnsim_normal_sample(const mvnsim_normal* normal, int64_t n, uint64_t seed, uint64_t first, double* out,
                                   const mvnsim_stream* on_card) {
  return sample(normal, n, {seed, first}, out, on_card);
}

mvnsim_status mvnsim_normal_sample_f32(const mvnsim_normal* normal, int64_t n, uint64_t seed, uint64_t first,
                                       float* out, const mvnsim_stream* on_card) {
  return sample(normal, n, {seed, first}, out, on_card);
}

mvnsim_status mvnsim_normal_logpdf(const mvnsim_normal* normal, int64_t n, const double* points, double* out,
                                   const mvnsim_stream* on_card) {
  return evaluate<Measure::logpdf>(normal, n, points, out, on_card);
}

mvnsim_status mvnsim_normal_logpdf_f32(const mvnsim_normal* normal, int64_t n, const float* points, float* out,
                                       const mvnsim_stream* on_card) {
  return evaluate<Measure::logpdf>(normal, n, points, out, on_card);
}

mvnsim_status mvnsim_normal_mahalanobis2(const mvnsim_normal* normal, int64_t n, const double* points, double* out,
                                         const mvnsim_stream* on_card) {
  return evaluate<Measure::distance>(normal, n, points, out, on_card);
}

mvnsim_status mvnsim_normal_mahalanobis2_f32(const mvnsim_normal* normal, int64_t n, const float* points, float* out,
                                             const mvnsim_stream* on_card) {
  return evaluate<Measure::distance>(normal, n, points, out, on_card);
}

mvnsim_status mvnsim_moments(int64_t n, int64_t dim, const double* rows, double* mean, double* covariance) {
  return find_moments(n, dim, rows, mean, covariance);
}

mvnsim_status mvnsim_moments_f32(int64_t n, int64_t dim, const float* rows, double* mean, double* covariance) {
  return find_moments(n, dim, rows, mean, covariance);
}

mvnsim_status mvnsim_wishart_sample(const mvnsim_wishart* wishart, int64_t n, uint64_t seed, uint64_t first,
                                    double* out, const mvnsim_stream* on_card) {
  return sample(wishart, n, {seed, first}, out, on_card);
}

mvnsim_status mvnsim_wishart_sample_f32(const mvnsim_wishart* wishart, int64_t n, uint64_t seed, uint64_t first,
                                        float* out, const mvnsim_stream* on_card) {
  return sample(wishart, n, {seed, first}, out, on_card);
}

mvnsim_status mvnsim_wishart_logpdf(const mvnsim_wishart* wishart, int64_t n, const double* matrices, double* out,
                                    const mvnsim_stream* on_card) {
  return evaluate<Measure::logpdf>(wishart, n, matrices, out, on_card);
}

mvnsim_status mvnsim_wishart_logpdf_f32(const mvnsim_wishart* wishart, int64_t n, const float* matrices, float* out,
                                        const mvnsim_stream* on_card) {
  return evaluate<Measure::logpdf>(wishart, n, matrices, out, on_card);
}

mvnsim_status mvnsim_sample_statistics(const mvnsim_normal* normal, const char* parent, int64_t n, int64_t replicates,
                                       uint64_t seed, uint64_t first, double* means, double* covariances,
                                       const mvnsim_stream* on_card) {
  return statistics(normal, parent, n, replicates, {seed, first}, means, covariances, on_card);
}

mvnsim_status mvnsim_sample_statistics_f32(const mvnsim_normal* normal, const char* parent, int64_t n,
                                           int64_t replicates, uint64_t seed, uint64_t first, float* means,
                                           float* covariances, const mvnsim_stream* on_card) {
  return statistics(normal, parent, n, replicates, {seed, first}, means, covariances, on_card);
}
