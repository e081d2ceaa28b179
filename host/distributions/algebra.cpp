#include "mvnsim/algebra.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/distributions/derived.hpp"
#include "host/inference/rows.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/backend.hpp"

namespace mvnsim {
namespace {

/// Below this, what a singular model counts as zero is too little to get a block of its covariance refused.
constexpr double harmless_cut = 1e-6;

}  // namespace

Variables require_variables(const Variables& variables, Index dim, const Labels& labels) {
  if (variables.empty()) throw InvalidArgument("no variables are chosen");
  std::vector<bool> chosen(dim);
  for (const Index j : variables) {
    if (j < 0 || j >= dim) {
      throw InvalidArgument(fmt::format("there is no variable {}; they are numbered 0 to {}", j, dim - 1));
    }
    if (chosen[j]) throw InvalidArgument(fmt::format("{} is chosen twice", label_of(labels, j, "variable")));
    chosen[j] = true;
  }
  Variables others;
  for (Index j = 0; j < dim; ++j) {
    if (!chosen[j]) others.push_back(j);
  }
  return others;
}

Block::Block(const NormalModel& model, const Variables& variables)
    : mean(as_eigen(model.mean.view())(variables)),
      cov(model.cut < harmless_cut ? RowMajor(as_eigen(model.covariance())(variables, variables))
                                   : gram(as_eigen(model.factor.view())(variables, Eigen::all))),
      epsilon(std::max(model.epsilon, model.cut > 0 ? derived_epsilon(model, mean.size()) : 0)) {}

double derived_epsilon(const NormalModel& model, Index dim) {
  const double of_products = (4 + std::sqrt(static_cast<double>(model.dim()))) * 0x1p-52;
  return std::max(of_products, model.cut / (4 * std::sqrt(static_cast<double>(dim))));
}

RowMajor derived_covariance(const NormalModel& model, RowMajor rows, const Eigen::VectorXd& uncancelled) {
  for (Index i = 0; i < rows.rows(); ++i) {
    if (rows.row(i).squaredNorm() <= model.cut * uncancelled[i]) rows.row(i).setZero();
  }
  return gram(rows);
}

template <class Real>
Normal<Real> marginal(const Normal<Real>& normal, const Variables& variables) {
  require_variables(variables, normal.dim());
  const Block block(normal.model(), variables);
  return {view_of(block.mean), view_of(block.cov), block.epsilon, normal.device()};
}

template <class Real>
Normal<Real> affine(const Normal<Real>& normal, MatrixView<const double> matrix, VectorView<const double> offset) {
  require_input("the matrix", matrix, normal.dim(), Device::cpu());
  if (matrix.rows() == 0) throw InvalidArgument("the matrix has no rows");
  check_dimension(matrix.rows());
  RowMajor map(matrix.rows(), matrix.cols());
  copy(matrix, view_of(map));
  for (Index i = 0; i < map.size(); ++i) {
    if (std::isfinite(map.data()[i])) continue;
    throw InvalidArgument(fmt::format("the matrix has {} in row {}, column {} (counting from 1)", map.data()[i],
                                      i / map.cols() + 1, i % map.cols() + 1));
  }
  Eigen::VectorXd mean = map * as_eigen(normal.mean());
  if (offset.size() > 0) require_finite_vector("the offset", offset, map.rows());
  for (Index i = 0; i < offset.size(); ++i) mean[i] += offset[i];

  const NormalModel& model = normal.model();
  const RowMajor cov = derived_covariance(model, product_rows(map, as_eigen(normal.factor()).transpose()),
                                          map.cwiseAbs2() * as_eigen(model.sd.view()).cwiseAbs2());
  return {view_of(std::as_const(mean)), view_of(cov), derived_epsilon(model, map.rows()), normal.device()};
}

template <class Real>
double kl_divergence(const Normal<Real>& p, const Normal<Real>& q) {
  if (p.dim() != q.dim()) {
    throw InvalidArgument(fmt::format("the distributions have the dimensions {} and {}", p.dim(), q.dim()));
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (p.rank() != q.rank()) return infinity;
  // The columns of p's factor, and the difference of the means.
  RowMajor steps(p.dim() + 1, p.dim());
  steps << as_eigen(p.factor()).transpose(), (as_eigen(p.mean()) - as_eigen(q.mean())).transpose();
  if (q.model().is_singular()) {
    RowMajor points = steps.rowwise() + as_eigen(p.mean()).transpose();
    points.row(p.dim()) = as_eigen(p.mean());
    const Normal<double> support(q.mean(), q.covariance(), std::max(q.epsilon(), derived_epsilon(p.model(), p.dim())));
    const Vector<double> distances = support.mahalanobis2(view_of(points));
    if (!as_eigen(distances.view()).allFinite()) return infinity;
  }
  Eigen::VectorXd forms(steps.rows());
  const std::vector<double> origin(p.dim());
  const auto whitener =
      Device::cpu().backend().kernels<double>().make_factor(q.model().whitener(), q.model().shape, origin);
  whitener->quadratic_form(view_of(std::as_const(steps)), {{forms.data(), forms.size()}}, {});
  const double squares = forms.sum();
  return std::max((squares - static_cast<double>(p.rank()) + (q.log_det() - p.log_det())) / 2, 0.0);
}

template Normal<float> marginal(const Normal<float>&, const Variables&);
template Normal<double> marginal(const Normal<double>&, const Variables&);
template Normal<float> affine(const Normal<float>&, MatrixView<const double>, VectorView<const double>);
template Normal<double> affine(const Normal<double>&, MatrixView<const double>, VectorView<const double>);
template double kl_divergence(const Normal<float>&, const Normal<float>&);
template double kl_divergence(const Normal<double>&, const Normal<double>&);

}  // namespace mvnsim
