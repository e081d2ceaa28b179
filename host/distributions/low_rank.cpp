#include "mvnsim/low_rank.hpp"

#include <numbers>
#include <optional>

#include "host/distributions/factor_scores.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "host/runtime/lazy.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {

class LowRankModel {
 public:
  LowRankModel(VectorView<const double> mean, MatrixView<const double> loadings, VectorView<const double> variances,
               Device on)
      : device(on), p(variances.size()), k(loadings.size() > 0 ? loadings.cols() : 0) {
    if (p < 1 || p > max_low_rank_dim || k > max_matrix_dim) {
      throw InvalidArgument(fmt::format("there must be 1 to {} variances and at most {} factors, not {} and {}",
                                        max_low_rank_dim, max_matrix_dim, p, k));
    }
    require_finite_vector("the variances", variances, p);
    require_finite_vector("the mean", mean, p);
    if (k > 0) require_input("the matrix of loadings", loadings, k, Device::cpu());
    if (k > 0 && loadings.rows() != p) {
      throw InvalidArgument(fmt::format("the loadings have {} rows for {} variances", loadings.rows(), p));
    }
    for (Index j = 0; j < p; ++j) {
      bool finite = true;
      for (Index f = 0; f < k; ++f) finite = finite && std::abs(loadings(j, f)) < 1e150;
      if (!finite)
        throw InvalidArgument(
            fmt::format("row {} of the loadings is not finite, or too large (counting from 1)", j + 1));
      if (variances[j] < 0)
        throw InvalidArgument(fmt::format("variance {} is {} (counting from 1)", j + 1, variances[j]));
    }
    mean_ = to_device(mean, device);
    variances_ = as_eigen(to_host(variances).view());
    sd_ = upload(variances_.cwiseSqrt());
    if (k > 0) loadings_ = to_device(loadings.transposed(), device);

    ProgramBuilder steps;
    steps.output(0, steps.normals(1, p, random::Purpose::normals, {}));
    if (k > 0) steps.output(1, steps.normals(1, k, random::Purpose::factors, {}));
    normals_ = device.backend().kernels<double>().compile(std::move(steps).finish());
  }

  /// What densities need and draws do not, on the device.
  struct Inverse {
    Index rank = 0;
    double log_det = 0;
    double dropped = 0;
    Index exact = 0;  ///< The coordinates without noise.
    Vector<double> log_peak;
    Vector<double> minus_mean;
    Vector<double> inverse_sd;
    Vector<double> minus_precisions;
    Vector<double> inverse_sizes;  ///< For those coordinates, of how large they typically are.
    Matrix<double> scores;
    std::optional<Normal<double>> dense;
  };

  const Inverse& inverse() const {
    return inverse_.get([&] { return make_inverse(); });
  }

  template <class Real>
  void sample(MatrixView<Real> out, Position where, Stream stream) const {
    require_output("the output", out, p, device);
    require_rows_in_stream(out.rows(), where);
    for_each_tile(device, out.rows(), 2 * p + k, [&](Index first, Index count) {
      const Tile tile(*this, count, stream);
      normals_->run({count, {where.seed, where.first + first}, {}, {tile.in.view(), tile.factors.view()}}, stream);
      AddTerms terms = tile.terms(loadings_);
      terms.before = sd_.data();
      terms.offset = mean_.data();
      add_terms(terms, count, device, stream);
      adjust_rows<double, Real>({tile.out.view(), out.rows(first, first + count)}, stream);
    });
  }

  template <class Real>
  void evaluate(MatrixView<const Real> points, VectorView<Real> out, bool as_density, DensityOptions options) const {
    require_rows_to_values(points, out, p, device);
    const Inverse& by = inverse();
    if (by.dense) return evaluate_densely(*by.dense, points, out, as_density, options.stream);
    const Stream stream = options.stream;
    const double rounding = 4 * std::max({options.point_epsilon, double{std::numeric_limits<Real>::epsilon()}, 1e-10});
    const double allowed = static_cast<double>(by.exact) * std::pow(rounding + by.dropped, 2);
    for_each_tile(device, points.rows(), 2 * p + k, [&](Index first, Index count) {
      const MatrixView<const Real> some = points.rows(first, first + count);
      const Tile tile(*this, count, stream);
      const Workspace sums(3, count, device, stream);
      double* const squares = sums.view().data();
      double* const of_factors = squares + count;
      double* const breaches = by.rank < p ? of_factors + count : nullptr;
      find_factors(some, tile, stream);
      sum_rows({SumRows::Of::squares, tile.factors.view(), of_factors}, stream);
      find_residuals(tile, by.inverse_sd, stream);
      sum_rows({.what = SumRows::Of::squares, .rows = tile.out.view(), .out = squares, .plus = of_factors}, stream);
      if (breaches != nullptr) {
        find_residuals(tile, by.inverse_sizes, stream);
        sum_rows({SumRows::Of::squares, tile.out.view(), breaches}, stream);
      }
      device.backend().kernels<Real>().map(ConcludeDensities<Real>{some,
                                                                   squares,
                                                                   out.slice(first, first + count),
                                                                   as_density ? -0.5 : 1,
                                                                   as_density ? by.log_peak.data() : nullptr,
                                                                   {},
                                                                   breaches,
                                                                   allowed},
                                           stream);
    });
  }

  /// It is -residual/variance, corrected so that Wᵀ·gradient = -f. That alone decides it where there is next to no
  /// noise.
  template <class Real>
  void gradient(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const {
    require_rows_to_rows(points, out, p, device);
    const Inverse& by = inverse();
    for_each_tile(device, points.rows(), 2 * p + k, [&](Index first, Index count) {
      const Tile tile(*this, count, stream);
      find_factors(points.rows(first, first + count), tile, stream);
      find_residuals(tile, by.minus_precisions, stream);
      double* const factors = tile.factors.view().data();
      sum_rows({SumRows::Of::products, tile.out.view(), factors, loadings_.data(), k, factors}, stream);
      AddTerms terms = tile.terms(by.scores);
      terms.in = std::exchange(terms.out, tile.in.view().data());
      terms.sign = -1;
      add_terms(terms, count, device, stream);
      adjust_rows<double, Real>({tile.in.view(), out.rows(first, first + count)}, stream);
    });
  }

  const Device device;
  const Index p;
  const Index k;

 private:
  struct Tile {
    Tile(const LowRankModel& model, Index count, Stream stream)
        : in(count, model.p, model.device, stream),
          out(count, model.p, model.device, stream),
          factors(count, model.k, model.device, stream) {}

    [[nodiscard]] AddTerms terms(const Matrix<double>& loadings) const {
      return {in.view().cols(),      factors.view().cols(), loadings.data(),
              factors.view().data(), out.view().data(),     in.view().data()};
    }

    Workspace in;
    Workspace out;
    Workspace factors;
  };

  [[nodiscard]] Vector<double> upload(const Eigen::VectorXd& values) const {
    return to_device(view_of(values), device);
  }

  template <class Real>
  void evaluate_densely(const Normal<double>& dense, MatrixView<const Real> points, VectorView<Real> out,
                        bool as_density, Stream stream) const {
    if constexpr (std::is_same_v<Real, double>) {
      as_density ? dense.logpdf(points, out, {stream}) : dense.mahalanobis2(points, out, {stream});
    } else {
      for_each_tile(device, points.rows(), p + 1, [&](Index first, Index count) {
        const Workspace wide(count, p, device, stream);
        const Workspace values(count, 1, device, stream);
        adjust_rows<Real, double>({points.rows(first, first + count), wide.view()}, stream);
        evaluate_densely<double>(dense, wide.view(), {values.view().data(), count, 1, device}, as_density, stream);
        adjust_rows<double, Real>({values.view(), out.slice(first, first + count).as_column()}, stream);
      });
    }
  }

  /// With few variables the dense kernels are faster, and with this much noise in each they lose no digits.
  [[nodiscard]] std::optional<Normal<double>> dense_equal(const Eigen::VectorXd& mean,
                                                          MatrixView<const double> loadings) const {
    constexpr Index most_variables = 96;
    constexpr double least_noise = 0.01;
    if (p > most_variables) return std::nullopt;
    RowMajor covariance = k > 0 ? gram(as_eigen(loadings).transpose()) : RowMajor::Zero(p, p);
    covariance.diagonal() += variances_;
    if (!(variances_.array() > least_noise * covariance.diagonal().array()).all()) return std::nullopt;
    Normal<double> dense = Normal<double>(view_of(mean), view_of(std::as_const(covariance))).on(device);
    dense.prepare();
    return dense;
  }

  /// Leaves the points, less the mean, in tile.in.
  template <class Real>
  void find_factors(MatrixView<const Real> points, const Tile& tile, Stream stream) const {
    adjust_rows<Real, double>({.from = points, .to = tile.in.view(), .offsets = inverse().minus_mean.data()}, stream);
    sum_rows({SumRows::Of::products, tile.in.view(), tile.factors.view().data(), inverse().scores.data(), k}, stream);
  }

  void find_residuals(const Tile& tile, const Vector<double>& weights, Stream stream) const {
    AddTerms terms = tile.terms(loadings_);
    terms.sign = -1;
    terms.after = weights.data();
    add_terms(terms, tile.in.view().rows(), device, stream);
  }

  Inverse make_inverse() const {
    const Matrix<double> fetched = device.is_cpu() ? Matrix<double>() : to_host(loadings_);
    const MatrixView<const double> loadings = device.is_cpu() ? loadings_.view() : fetched.view();
    const FactorScores found(loadings, variances_);
    const Eigen::VectorXd mean = as_eigen(to_host(mean_).view());
    const auto noisy = found.noise.array() > 0;
    Eigen::ArrayXd sizes = mean.array().abs() + 1e-150;
    if (k > 0) sizes += 8 * as_eigen(loadings).colwise().norm().transpose().array();
    const double log_peak = -(static_cast<double>(found.rank) * std::log(2 * std::numbers::pi) + found.log_det) / 2;
    return {found.rank,
            found.log_det,
            found.dropped,
            p - noisy.count(),
            upload(Eigen::VectorXd::Constant(1, log_peak)),
            upload(-mean),
            upload(noisy.select(variances_.array().rsqrt(), 0)),
            upload(noisy.select(-variances_.array().inverse(), 0)),
            upload(noisy.select(0, sizes.inverse())),
            to_device(view_of(found.scores), device),
            dense_equal(mean, loadings)};
  }

  Vector<double> mean_;
  Eigen::VectorXd variances_;
  Vector<double> sd_;
  Matrix<double> loadings_;  ///< A row for each factor.
  std::unique_ptr<Executable> normals_;
  Lazy<Inverse> inverse_;
};

template <class Real>
LowRankNormal<Real>::LowRankNormal(VectorView<const double> mean, MatrixView<const double> loadings,
                                   VectorView<const double> variances, Device device)
    : model_(std::make_shared<const LowRankModel>(mean, loadings, variances, device)) {}

template <class Real>
LowRankNormal<double> LowRankNormal<Real>::in_float64() const {
  return LowRankNormal<double>(model_);
}

template <class Real>
Device LowRankNormal<Real>::device() const {
  return model_->device;
}

template <class Real>
Index LowRankNormal<Real>::dim() const {
  return model_->p;
}

template <class Real>
Index LowRankNormal<Real>::rank() const {
  return model_->inverse().rank;
}

template <class Real>
double LowRankNormal<Real>::log_det() const {
  return model_->inverse().log_det;
}

template <class Real>
void LowRankNormal<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  model_->sample(out, where, stream);
}

template <class Real>
Matrix<Real> LowRankNormal<Real>::sample(Index n, Position where) const {
  return new_draws<Real>(*this, n, where);
}

template <class Real>
void LowRankNormal<Real>::logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options) const {
  model_->evaluate(points, out, true, options);
}

template <class Real>
void LowRankNormal<Real>::mahalanobis2(MatrixView<const Real> points, VectorView<Real> out,
                                       DensityOptions options) const {
  model_->evaluate(points, out, false, options);
}

template <class Real>
void LowRankNormal<Real>::grad_logpdf(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const {
  model_->gradient(points, out, stream);
}

template class LowRankNormal<float>;
template class LowRankNormal<double>;

}  // namespace mvnsim
