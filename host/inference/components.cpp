#include "mvnsim/components.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/inference/summary.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"

namespace mvnsim {
namespace {

/// Up to here the eigenvectors of a covariance take only some tens of milliseconds, however few the rows.
constexpr Index wide_dim = 256;

/// cuSOLVER's divide and conquer has errors in proportion to the largest eigenvalue, where the CPU's QR iteration keeps
/// the digits of small ones. So a covariance whose variances differ by more than this factor stays on the CPU.
constexpr double widest_range_on_card = 1e6;

/// Descending variances, with a direction in each row.
struct Axes {
  Eigen::VectorXd variances;
  RowMajor directions;
};

std::vector<Index> descending(const Eigen::VectorXd& values) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return values[j]; });
  return order;
}

/// The reduction to tridiagonal form keeps small eigenvalues accurate only if the largest variances come first.
Axes axes_of(const RowMajor& cov, Device device) {
  const std::vector<Index> order = descending(cov.diagonal());
  const Eigen::ArrayXd variances = cov.diagonal();
  const bool is_graded = (variances > 0 && variances * widest_range_on_card < variances.maxCoeff()).any();
  const EigenSystem system = symmetric_eigen(cov(order, order), is_graded ? Device::cpu() : device);
  Axes axes{system.values.reverse().cwiseMax(0), RowMajor(cov.rows(), cov.rows())};
  axes.directions(Eigen::all, order) = system.vectors.colwise().reverse();
  if (is_graded) {
    // Rayleigh quotients square what error is left.
    const Eigen::VectorXd better = product_rows(axes.directions, cov).cwiseProduct(axes.directions).rowwise().sum();
    const std::vector<Index> ranks = descending(better);
    return {better(ranks).cwiseMax(0), axes.directions(ranks, Eigen::all)};
  }
  return axes;
}

/// Of entries that tie to rounding, the first decides.
Matrix<double> with_largest_positive(Matrix<double> directions) {
  auto rows = as_eigen(directions.view());
  for (auto row : rows.rowwise()) {
    const double largest = row.cwiseAbs().maxCoeff();
    Index j = 0;
    while (std::abs(row[j]) < largest * (1 - 1e-9)) ++j;
    row = (row * (row[j] < 0 ? -1 : 1)).array() + 0.0;
  }
  return directions;
}

Eigen::VectorXd scales_of(const Eigen::VectorXd& variances, bool correlation) {
  return correlation ? Eigen::VectorXd(variances.cwiseSqrt()) : Eigen::VectorXd::Ones(variances.size());
}

/// `variances` has those of the components that are not kept too.
PrincipalComponents assemble(const Eigen::VectorXd& variances, Matrix<double> directions, const Eigen::VectorXd& mean,
                             const Eigen::VectorXd& scale) {
  const double total = variances.sum();
  if (!(total > 0)) throw InvalidArgument("nothing varies, so there are no principal components");
  const auto kept = variances.head(directions.rows());
  return {0,
          0,
          to_vector(mean),
          to_vector(scale),
          to_vector(kept),
          to_vector(kept / total),
          with_largest_positive(std::move(directions))};
}

Index count_kept(Index most, PcaOptions options) { return options.keep > 0 ? std::min(options.keep, most) : most; }

Axes axes_of(MatrixView<const double> cov, const Eigen::VectorXd& scale, Index rank, Device device) {
  Axes axes = axes_of(as_eigen(cov).cwiseQuotient(scale * scale.transpose()), device);
  axes.variances.tail(cov.rows() - rank).setZero();
  return axes;
}

/// With fewer rows than columns, the rows' products with each other make the smaller matrix.
PrincipalComponents wide_pca(MatrixView<const double> rows, const Data& data, PcaOptions options) {
  const Index n = rows.rows();
  const Index p = rows.cols();
  Matrix<double> memory = to_host(rows);
  auto centred = as_eigen(memory.view());
  const Eigen::RowVectorXd origin = centred.row(0);
  Eigen::RowVectorXd offset = Eigen::RowVectorXd::Zero(p);
  Eigen::VectorXd variances = Eigen::VectorXd::Zero(p);
  for (auto row : centred.rowwise()) offset += (row -= origin) / static_cast<double>(n);
  for (auto row : centred.rowwise()) variances += (row -= offset).cwiseAbs2() / static_cast<double>(n - 1);
  for (Index j = 0; j < p; ++j) {
    require_usable_column(data.labels, j, origin[j] + offset[j], variances[j], !options.correlation);
  }
  const Eigen::VectorXd scale = scales_of(variances, options.correlation);
  if (options.correlation) centred.array().rowwise() /= scale.array().transpose();

  // The moments of the columns give those products at half the cost of a matrix product.
  const Moments sums = moments(memory.view().transposed());
  const auto means = as_eigen(sums.mean.view());
  const RowMajor products = static_cast<double>(p - 1) * as_eigen(sums.cov.view()) +
                            static_cast<double>(p) * RowMajor(means * means.transpose());
  const Axes axes = axes_of(products / static_cast<double>(n - 1), data.device);
  const Index count = count_kept((axes.variances.array() > summed_epsilon * axes.variances.sum()).count(), options);
  Matrix<double> directions(count, p);
  AffineMap{view_of(axes.directions).rows(0, count)}.apply<double>(memory.view().transposed(),
                                                                   directions.view().transposed(), Device::cpu());
  for (Index i = 0; i < count; ++i) as_eigen(directions.view()).row(i).normalize();
  return assemble(axes.variances, std::move(directions), origin + offset, scale);
}

void require_keep(Index keep, Index dim) {
  if (keep >= 0 && keep <= dim) return;
  throw InvalidArgument(fmt::format("{} components cannot be kept of {} variables", keep, dim));
}

PrincipalComponents pca_by_covariance(const Data& data, PcaOptions options) {
  const Summary summary(data);
  summary.require_rows(2, "PCA");
  if (options.correlation) summary.require_variation();
  const Eigen::VectorXd scale = scales_of(as_eigen(summary.cov.view()).diagonal(), options.correlation);
  const Index rank = std::min(summary.n - 1, scale.size());
  const Axes axes = axes_of(summary.cov, scale, rank, data.device);
  PrincipalComponents found = assemble(axes.variances, to_matrix(axes.directions.topRows(count_kept(rank, options))),
                                       as_eigen(summary.mean.view()), scale);
  found.n = summary.n;
  found.skipped_rows = summary.skipped_rows;
  return found;
}

}  // namespace

template <class Real>
PrincipalComponents pca(const Normal<Real>& normal, PcaOptions options, const Labels& labels) {
  require_keep(options.keep, normal.dim());
  const Eigen::VectorXd scale = scales_of(as_eigen(normal.covariance()).diagonal(), options.correlation);
  if (Index j = 0; scale.minCoeff(&j) == 0) {
    throw InvalidArgument(fmt::format("{} has no variance, and so no correlations", label_of(labels, j, "variable")));
  }
  const Axes axes = axes_of(normal.covariance(), scale, normal.rank(), normal.device());
  return assemble(axes.variances, to_matrix(axes.directions.topRows(count_kept(normal.dim(), options))),
                  as_eigen(normal.mean()), scale);
}

PrincipalComponents pca(const Data& data, PcaOptions options) {
  const Index p = dim_of(data);
  require_keep(options.keep, p);
  if (p <= wide_dim) return pca_by_covariance(data, options);

  const auto* const source = std::get_if<Data::Source>(&data.rows);
  if (known_rows(data) >= p) return pca_by_covariance(data, options);
  const HeldRows held = source != nullptr ? hold_rows(*source, p) : hold_rows(data);
  if (source != nullptr && held.view.rows() == p) {
    Data whole = data;
    whole.rows = resumed(held.view, *source);
    return pca_by_covariance(whole, options);
  }
  const HeldRows complete = complete_rows(held.view, data.labels);
  if (complete.view.rows() < 2) return pca_by_covariance(with_rows(data, held.view), options);
  PrincipalComponents found = wide_pca(complete.view, data, options);
  found.n = complete.view.rows();
  found.skipped_rows = held.view.rows() - found.n;
  return found;
}

template <class Real>
void PrincipalComponents::scores(MatrixView<const Real> rows, MatrixView<Real> out, Device device) const {
  const auto scales = as_eigen(scale.view());
  if ((scales.array() == 1).all()) return AffineMap{components, mean}.apply(rows, out, device);
  const RowMajor matrix = as_eigen(components.view()) * scales.cwiseInverse().asDiagonal();
  AffineMap{view_of(matrix), mean}.apply(rows, out, device);
}

template <class Real>
Ellipsoid ellipsoid(const Normal<Real>& normal, double coverage) {
  require_probability("the coverage", coverage);
  const auto rank = static_cast<double>(normal.rank());
  const Axes axes = axes_of(normal.covariance(), Eigen::VectorXd::Ones(normal.dim()), normal.rank(), normal.device());
  const double squared_radius = rank > 0 ? quantile(boost::math::chi_squared(rank), coverage) : 0;
  const double log_ball = rank > 0 ? rank / 2 * std::log(std::numbers::pi * squared_radius) : 0;
  return {squared_radius, to_vector((squared_radius * axes.variances).cwiseSqrt()),
          with_largest_positive(to_matrix(axes.directions)),
          log_ball - boost::math::lgamma(rank / 2 + 1) + normal.log_det() / 2};
}

template PrincipalComponents pca(const Normal<float>&, PcaOptions, const Labels&);
template PrincipalComponents pca(const Normal<double>&, PcaOptions, const Labels&);
template void PrincipalComponents::scores(MatrixView<const float>, MatrixView<float>, Device) const;
template void PrincipalComponents::scores(MatrixView<const double>, MatrixView<double>, Device) const;
template Ellipsoid ellipsoid(const Normal<float>&, double);
template Ellipsoid ellipsoid(const Normal<double>&, double);

}  // namespace mvnsim
