// Two evaluations of a sum of p products in different orders differ by at most (p + 2)·eps times the sum of their
// magnitudes. Every bound here is built from that.
#include "mvnsim/cpu_check.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "host/check/agreement.hpp"
#include "host/check/moment_check.hpp"
#include "host/distributions/normal_model.hpp"
#include "host/runtime/eigen.hpp"
#include "host/studies/replicates.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/moments.hpp"
#include "mvnsim/random/normals.hpp"
#include "mvnsim/statistics.hpp"

namespace mvnsim {
namespace {

/// A vector, and for each entry the sum of the magnitudes that went into it.
struct Bounded {
  std::vector<double> value;
  std::vector<double> magnitude;
};

template <class T>
Bounded exact(const std::vector<T>& values) {
  Bounded result{{values.begin(), values.end()}, {}};
  for (const double value : result.value) result.magnitude.push_back(std::abs(value));
  return result;
}

Bounded times(MatrixView<const double> matrix, const Bounded& x) {
  Bounded y{std::vector<double>(matrix.rows()), std::vector<double>(matrix.rows())};
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      y.value[i] += matrix(i, j) * x.value[j];
      y.magnitude[i] += std::abs(matrix(i, j)) * x.magnitude[j];
    }
  }
  return y;
}

double norm(const std::vector<double>& values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

std::vector<double> probe(Index p, std::uint64_t which) {
  std::vector<double> values(p);
  random::row_normals(values.data(), p, 0, which, random::Purpose::probes);
  return values;
}

/// Calls visit(row number, its values in host memory) on evenly spread rows, and the last.
template <class Real, class Visit>
void for_spread_rows(MatrixView<const Real> view, Index count, Visit visit) {
  const Index n = view.rows();
  count = std::min(count, n);
  if (count <= 0) return;
  const Index step = (n - 1) / std::max<Index>(count - 1, 1);
  const Matrix<Real> spread = to_host(MatrixView<const Real>(
      view.data(), count - 1, view.cols(), {step * view.strides().row, view.strides().col}, view.device()));
  for (Index i = 0; i < count - 1; ++i) visit(i * step, spread.rows(i, i + 1));
  const Matrix<Real> last = to_host(view.rows(n - 1, n));
  visit(n - 1, last.view());
}

/// Whether rounding could put the point on either side of the edge of the support.
template <class Real>
bool is_borderline(const NormalModel& model, MatrixView<const Real> point, const Bounded& centred, double epsilon) {
  if (model.null_space.rows() == 0) return false;
  const Bounded part = times(model.null_space.view(), centred);
  const double error = rounding<Real>(model.dim()) * norm(part.magnitude);
  Real verdicts[2];
  for (int side = 0; side < 2; ++side) {
    const double distance = std::max(norm(part.value) + (side == 0 ? -error : error), 0.0);
    verdicts[side] = static_cast<Real>(distance * distance);
    model.support_test<Real>(point, VectorView<Real>(&verdicts[side], 1), model.mean, model.inverse_sd, epsilon, 1,
                             0)(0);
  }
  return verdicts[0] != verdicts[1];
}

}  // namespace

// A wrong L·Lᵀ shows in its product with a random vector, at O(p²) cost.
template <class Real>
CpuCheck<Real>::CpuCheck(const Normal<Real>& normal) : on_cpu_(normal.on(Device::cpu())), device_(normal.device()) {
  const NormalModel& model = normal.model();
  const Index p = model.dim();
  std::vector<double> v = probe(p, 1);
  const double length = norm(v);
  for (Index i = 0; i < p; ++i) v[i] *= model.inverse_sd[i];
  const Bounded theirs = times(model.factor.view(), times(model.factor.view().transposed(), exact(v)));
  const Bounded ours = times(model.covariance(), exact(v));
  for (Index i = 0; i < p; ++i) {
    const double bound = 4 * rounding<double>(p) * theirs.magnitude[i] + 2 * model.cut * length * model.sd[i];
    require_close(theirs.value[i], ours.value[i], bound, device_,
                  [&] { return fmt::format("entry {} of the factored covariance times a test vector", i + 1); });
  }
}

template <class Real>
void CpuCheck<Real>::check_draws(MatrixView<const Real> draws, Position where, Index rows) {
  const Index p = on_cpu_.dim();
  if (draws.cols() != p) throw InvalidArgument(fmt::format("the draws have {} columns, not {}", draws.cols(), p));
  std::vector<Real> z(p);
  for_spread_rows(draws, rows, [&](Index i, MatrixView<const Real> theirs) {
    const std::uint64_t row = where.first + static_cast<std::uint64_t>(i);
    const Matrix<Real> ours = on_cpu_.sample(1, {where.seed, row});
    random::row_normals(z.data(), p, where.seed, row);
    const Bounded product = times(on_cpu_.factor(), exact(z));
    for (Index j = 0; j < p; ++j) {
      const double bound = rounding<Real>(p) * product.magnitude[j] + rounding<Real>(0) * std::abs(ours(0, j));
      require_close(theirs(0, j), ours(0, j), bound, device_,
                    [&] { return fmt::format("value {} of the stream's row {}", j + 1, row); });
    }
    ++rows_checked_;
  });
}

template <class Real>
void CpuCheck<Real>::check_logpdf(MatrixView<const Real> points, VectorView<const Real> values, Index rows,
                                  double point_epsilon) {
  if (values.size() != points.rows()) throw InvalidArgument("the check needs one log-density for each point");
  const NormalModel& model = on_cpu_.model();
  const Index p = model.dim();
  // A dense factor and its inverse come from the host.
  if (!inverse_checked_ && model.shape == Shape::lower_triangular) {
    const std::vector<double> z = probe(p, 2);
    const Bounded x = times(model.factor.view(), exact(z));
    const Bounded again = times(model.factor.view(), times(model.whitener(), x));
    for (Index i = 0; i < p; ++i) {
      require_close(again.value[i], x.value[i], 4 * rounding<double>(p) * again.magnitude[i], device_,
                    [&] { return fmt::format("entry {} of a test vector through the factor's inverse", i + 1); });
    }
    inverse_checked_ = true;
  }

  for_spread_rows(points, rows, [&](Index i, MatrixView<const Real> point) {
    const double theirs = to_host(values.slice(i, i + 1))[0];
    const double ours = on_cpu_.logpdf(point, {.point_epsilon = point_epsilon})[0];
    std::vector<Real> difference(p);
    for (Index j = 0; j < p; ++j) difference[j] = point(0, j) - static_cast<Real>(model.mean[j]);
    const Bounded centred = exact(difference);
    if (is_borderline(model, point, centred, point_epsilon)) return;

    const Bounded y = times(model.whitener(), centred);
    const double y_error = rounding<Real>(p) * norm(y.magnitude);
    const double bound = 2 * y_error * (norm(y.value) + y_error) + rounding<Real>(0) * std::abs(ours);
    require_close(theirs, ours, bound, device_,
                  [&] { return fmt::format("the log-density of point {} of a chunk", i + 1); });
    ++rows_checked_;
  });
}

template <class Real>
void CpuCheck<Real>::check_moments(MatrixView<const Real> rows) {
  confirm_moments(rows);
}

// A draw's factor is L·F, where F has the same bits on both sides, or for an inverse the same to its condition.
template <class Real>
void CpuCheck<Real>::check_wishart(const WishartFamily<Real>& wishart, MatrixView<const Real> draws, Position where,
                                   Index count, bool as_factors) {
  const Index p = on_cpu_.dim();
  if (wishart.dim() != p || draws.cols() != p * p) {
    throw InvalidArgument(
        fmt::format("the check needs a distribution of dimension {}, and rows of {} values", p, p * p));
  }
  const WishartFamily<Real> same = wishart.on(Device::cpu());
  const NormalModel& model = on_cpu_.model();
  for_spread_rows(draws, count, [&](Index row, MatrixView<const Real> theirs) {
    const Position at{where.seed, where.first + static_cast<std::uint64_t>(row)};
    const Matrix<Real> factor = same.sample_factors(1, at);
    const Matrix<Real> ours = as_factors ? to_host(factor) : same.sample(1, at);
    // Bounds on ‖F‖², from the draw itself and from the χ² law of its squares.
    const double typical = 4 * static_cast<double>(p) * (wishart.df() + static_cast<double>(p) + 40);
    double squares = typical;
    if (wishart.is_inverse()) {
      squares = 0;
      for (Index j = 0; j < p; ++j) {
        std::vector<Real> column(p);
        for (Index i = 0; i < p; ++i) column[i] = factor(0, i * p + j);
        squares += std::pow(norm(times(model.whitener(), exact(column)).value), 2);
      }
    }
    const double relative = 4 * rounding<Real>(p) * (wishart.is_inverse() ? 1 + std::sqrt(squares * typical) : 1);
    if (!(relative < 0.1)) return;
    for (Index e = 0; e < p * p; ++e) {
      const double size = model.sd[e / p] * (as_factors ? std::sqrt(squares) : model.sd[e % p] * squares);
      require_close(theirs(0, e), ours(0, e), relative * size, device_, [&] {
        return fmt::format("entry ({}, {}) of the stream's matrix {}", e / p + 1, e % p + 1, at.first);
      });
    }
    ++rows_checked_;
  });
}

template <class Real>
void CpuCheck<Real>::check_wishart_logpdf(const WishartFamily<Real>& wishart, MatrixView<const Real> matrices,
                                          VectorView<const Real> values, Index count) {
  if (values.size() != matrices.rows()) throw InvalidArgument("the check needs one log-density for each matrix");
  const WishartFamily<Real> same = wishart.on(Device::cpu());
  const Index p = wishart.dim();
  // The condition of a matrix on the scale of its correlations; infinite if it has no factor.
  const auto condition = [](const RowMajor& matrix) {
    const Eigen::VectorXd scales = matrix.diagonal().cwiseSqrt().cwiseInverse();
    const Eigen::LLT<Eigen::MatrixXd> factor(scales.asDiagonal() * matrix * scales.asDiagonal());
    return factor.info() == Eigen::Success ? 1 / factor.rcond() : std::numeric_limits<double>::infinity();
  };
  const double of_scale = condition(as_eigen(wishart.scale().covariance()));
  for_spread_rows(matrices, count, [&](Index i, MatrixView<const Real> matrix) {
    const double ours = same.logpdf(matrix)[0];
    RowMajor x(p, p);
    std::copy_n(matrix.data(), p * p, x.data());
    const double relative = 16 * rounding<double>(p) * (condition(x) + of_scale);
    if (!(relative < 1e-3)) return;
    const double logarithms = x.diagonal().array().log().abs().sum() + 40 * static_cast<double>(p);
    const double terms = std::abs(ours) + (wishart.df() + static_cast<double>(p)) * logarithms;
    require_close(to_host(values.slice(i, i + 1))[0], ours, relative * terms + rounding<Real>(0) * std::abs(ours),
                  device_, [&] { return fmt::format("the log-density of matrix {} of a chunk", i + 1); });
    ++rows_checked_;
  });
}

template <class Real>
void CpuCheck<Real>::check_statistics(const Parent<Real>& parent, Index n, MatrixView<const Real> means,
                                      MatrixView<const Real> covariances, Position where, Index count) {
  const Index p = on_cpu_.dim();
  if (parent.dim() != p || means.cols() != p || covariances.cols() != p * p || covariances.rows() != means.rows()) {
    throw InvalidArgument(fmt::format("the check needs a parent, means and covariances of dimension {}", p));
  }
  const Parent<Real> same = parent.on(Device::cpu());
  const Vector<double>& sd = on_cpu_.model().sd;
  for_spread_rows(means, count, [&](Index row, MatrixView<const Real> mean) {
    const std::uint64_t replicate = where.first + static_cast<std::uint64_t>(row);
    const SampleStatistics<Real> ours = sample_statistics(same, n, 1, {where.seed, replicate});
    const Matrix<Real> covariance = to_host(covariances.rows(row, row + 1));
    // An outlier makes the sums, and their errors, larger than the parent's own scale.
    double size = 1;
    for (Index i = 0; i < p; ++i) {
      if (sd[i] > 0) size += std::pow((ours.means(0, i) - on_cpu_.mean()[i]) / sd[i], 2);
      if (sd[i] > 0 && n > 1) size += ours.covariances(0, i * p + i) / sd[i] / sd[i];
    }
    const auto compare = [&](double theirs, double expected, double scale, const char* what) {
      const double bound = sums_rounding(n, p) * size * scale + rounding<Real>(0) * std::abs(expected);
      require_close(theirs, expected, bound, device_,
                    [&] { return fmt::format("{} of replicate {}", what, replicate + 1); });
    };
    for (Index i = 0; i < p; ++i) compare(mean(0, i), ours.means(0, i), sd[i], "a mean");
    for (Index e = 0; e < p * p; ++e)
      compare(covariance(0, e), ours.covariances(0, e), sd[e / p] * sd[e % p], "a covariance");
    ++rows_checked_;
  });
}

template class CpuCheck<float>;
template class CpuCheck<double>;

}  // namespace mvnsim
