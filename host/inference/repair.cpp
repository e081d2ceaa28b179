// The nearest correlation matrix is the positive part of G + diag(y), for the y that gives it the right diagonal. That
// y minimises a convex function, and Newton's method finds it in a few eigendecompositions (Qi and Sun, 2006).
#include "mvnsim/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/distributions/covariance.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"

namespace mvnsim {
namespace {

constexpr Index max_iterations = 500;

struct DualPoint {
  DualPoint(const RowMajor& given, Eigen::VectorXd shifts, double diagonal, Device device)
      : y(std::move(shifts)), system(symmetric_eigen(given + RowMajor(y.asDiagonal()), device)) {
    const Eigen::VectorXd kept = system.values.cwiseMax(0);
    value = kept.squaredNorm() / 2 - diagonal * y.sum();
    gradient = (system.vectors.cwiseAbs2().transpose() * kept).array() - diagonal;
  }

  [[nodiscard]] Index positive() const { return (system.values.array() > 0).count(); }
  [[nodiscard]] double norm() const { return system.values.cwiseAbs().maxCoeff(); }

  Eigen::VectorXd y;
  EigenSystem system;
  double value;
  Eigen::VectorXd gradient;
};

/// How the positive part's diagonal moves with y. That and the negative part's add up to the identity, so it works on
/// whichever has fewer eigenvalues.
class Hessian {
 public:
  explicit Hessian(const DualPoint& at)
      : all_(at.system.vectors), transposed_(all_.transpose()), by_negative_(2 * at.positive() > all_.rows()) {
    const Index p = all_.rows();
    const Index count = by_negative_ ? p - at.positive() : at.positive();
    const Index first = by_negative_ ? 0 : p - count;
    const Eigen::VectorXd& values = at.system.values;
    side_ = all_.middleRows(first, count);
    weights_ = RowMajor::NullaryExpr(count, p, [&](Index i, Index j) {
      return j >= first && j < first + count ? 1 : 2 * values[first + i] / (values[first + i] - values[j]);
    });
  }

  [[nodiscard]] Eigen::VectorXd times(const Eigen::VectorXd& h) const {
    const RowMajor turned = product_rows(side_ * h.asDiagonal(), all_).cwiseProduct(weights_);
    const Eigen::VectorXd part = product_rows(turned, transposed_).cwiseProduct(side_).colwise().sum();
    return by_negative_ ? h - part : part;
  }

  [[nodiscard]] Eigen::ArrayXd diagonal() const {
    const Eigen::ArrayXd part =
        product_rows(weights_, transposed_.cwiseAbs2()).cwiseProduct(side_.cwiseAbs2()).colwise().sum();
    return by_negative_ ? 1 - part : part;
  }

 private:
  const RowMajor& all_;
  RowMajor transposed_;
  bool by_negative_;
  RowMajor side_;
  RowMajor weights_;
};

/// By preconditioned conjugate gradients, as exactly as quadratic convergence needs.
Eigen::VectorXd newton_step(const DualPoint& at) {
  const Hessian hessian(at);
  const double size = at.gradient.norm();
  const double ridge = 1e-8 * std::min(size, 1.0) / std::max(at.norm(), 1.0);
  const Eigen::ArrayXd diagonal = hessian.diagonal().max(1e-12) + ridge;
  Eigen::VectorXd step = Eigen::VectorXd::Zero(at.y.size());
  Eigen::VectorXd direction = step;
  Eigen::VectorXd residual = -at.gradient;
  double last = 1;
  for (int iteration = 0; iteration < 200 && residual.norm() > size * std::clamp(size, 1e-8, 1e-2); ++iteration) {
    const Eigen::VectorXd scaled = residual.array() / diagonal;
    const double product = residual.dot(scaled);
    direction = scaled + product / std::exchange(last, product) * direction;
    const Eigen::VectorXd image = hessian.times(direction) + ridge * direction;
    const double curvature = direction.dot(image);
    if (!(curvature > 0)) return iteration > 0 ? step : direction;
    step += product / curvature * direction;
    residual -= product / curvature * image;
  }
  return step;
}

/// The nearest positive semidefinite matrix to `given` with the constant diagonal that it has.
RowMajor project(const RowMajor& given, DualPoint at, Device device, Index& iterations) {
  const double diagonal = given(0, 0);
  const double root_p = std::sqrt(static_cast<double>(given.rows()));
  for (; at.gradient.norm() > 0x1p-46 * root_p * std::max(at.norm(), 1.0); ++iterations) {
    if (iterations == max_iterations) {
      throw InvalidArgument(
          fmt::format("the matrix is too far from a covariance to repair, with a correlation of {:.3g}",
                      given.cwiseAbs().maxCoeff()));
    }
    Eigen::VectorXd step = newton_step(at);
    const double rounding = 0x1p-46 * at.system.values.squaredNorm();
    for (;; step /= 2) {
      DualPoint next(given, at.y + step, diagonal, device);
      if (next.value > at.value + 1e-4 * at.gradient.dot(step) + rounding) continue;
      at = std::move(next);
      break;
    }
  }
  const Index rank = at.positive();
  const RowMajor root =
      at.system.vectors.bottomRows(rank).transpose() * at.system.values.tail(rank).cwiseSqrt().asDiagonal();
  return diagonal * gram(root.rowwise().normalized());
}

}  // namespace

Repair nearest_covariance(MatrixView<const double> matrix, RepairOptions options) {
  require_valid("the matrix", matrix);
  const Index p = matrix.rows();
  if (p == 0 || matrix.cols() != p) {
    throw InvalidArgument(
        fmt::format("not a covariance matrix: it must be square and not empty, but is {} by {}", p, matrix.cols()));
  }
  check_dimension(p);
  const double floor = options.min_eigenvalue;
  if (!(floor >= 0 && floor < 1)) {
    throw InvalidArgument(fmt::format("the least eigenvalue must be 0 or more and below 1, not {}", floor));
  }
  Repair found{to_host(matrix)};
  const Standardised standard = standardise(found.cov.view(), options.epsilon);
  if (standard.norm > 1e6 * static_cast<double>(p)) {
    throw InvalidArgument("the matrix is too far from a covariance to repair, with correlations above a million");
  }
  const RowMajor given = as_eigen(standard.correlation.view()) - floor * RowMajor::Identity(p, p);
  DualPoint start(given, Eigen::VectorXd::Zero(p), 1 - floor, options.device);
  found.smallest_eigenvalue = start.system.values[0] + floor;
  if (start.system.values[0] >= -0x1p-49 * standard.norm) return found;

  const RowMajor nearest = project(given, std::move(start), options.device, found.iterations);
  found.distance = (nearest - given).norm();
  found.largest_change = (nearest - given).cwiseAbs().maxCoeff();
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < i; ++j) {
      found.cov(i, j) = found.cov(j, i) = std::clamp(nearest(i, j), -1.0, 1.0) * standard.sd[i] * standard.sd[j];
    }
  }
  return found;
}

}  // namespace mvnsim
