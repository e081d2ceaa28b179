// With x = μ + F·z, the regression projects the others' rows of F onto the span of the given rows. What is left, E,
// gives the covariance as E·Eᵀ, which no cancellation can make indefinite.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/distributions/derived.hpp"
#include "host/inference/rows.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/algebra.hpp"

namespace mvnsim {
namespace {

template <class Real>
Normal<double> given_block(const Normal<Real>& normal, const Variables& given, const Labels& labels) {
  if (require_variables(given, normal.dim(), labels).empty()) {
    throw InvalidArgument("every variable is given, so none is left to describe");
  }
  const Block block(normal.model(), given);
  return {view_of(block.mean), view_of(block.cov), block.epsilon};
}

struct Split {
  RowMajor coefficients;
  RowMajor rest;  ///< E
};

/// A covariance that is well conditioned can be factored again with the given variables first, at a fifth of the
/// cost of a projection.
std::optional<Split> split_by_cholesky(const NormalModel& model, const Variables& given, const Variables& others,
                                       const RowMajor& whitener) {
  if (!model.is_well_conditioned) return std::nullopt;
  Variables order = given;
  order.append_range(others);
  RowMajor lower = as_eigen(model.covariance())(order, order);
  if (!Device::cpu().backend().cholesky(view_of(lower))) return std::nullopt;
  const Index rest = std::ssize(others);
  return Split{product_rows(lower.bottomLeftCorner(rest, std::ssize(given)), whitener.transpose()),
               lower.bottomRightCorner(rest, rest)};
}

Split split_by_projection(const NormalModel& model, const Variables& given, const Variables& others,
                          const RowMajor& whitener) {
  const auto factor = as_eigen(model.factor.view());
  const RowMajor given_columns = factor(given, Eigen::all).transpose();
  const RowMajor basis = product_rows(whitener, given_columns);
  Split split{RowMajor::Zero(std::ssize(others), std::ssize(given)), factor(others, Eigen::all)};
  // The basis is orthonormal only to the given block's condition, and the second pass takes out what that leaves.
  for (int pass = 0; pass < 2; ++pass) {
    const RowMajor more = product_rows(product_rows(split.rest, basis), whitener.transpose());
    split.rest -= product_rows(more, given_columns);
    split.coefficients += more;
  }
  return split;
}

/// Says which of the values put a point off the support.
std::string why_impossible(const NormalModel& model, const Eigen::VectorXd& values, const Labels& labels,
                           double epsilon) {
  for (Index j = 0; j < values.size(); ++j) {
    if (model.sd[j] > 0 || std::abs(values[j] - model.mean[j]) <= 4 * epsilon * std::abs(model.mean[j])) continue;
    return fmt::format("{} cannot be {}: it has no variance, and is always {}", labels[j], values[j], model.mean[j]);
  }
  const auto ties = as_eigen(model.null_space.view());
  const Eigen::VectorXd breach = (ties.transpose() * (ties * (values - as_eigen(model.mean.view()))))
                                     .cwiseProduct(as_eigen(model.sd.view()))
                                     .cwiseAbs();
  constexpr std::size_t most_named = 6;
  std::vector<std::string> named;
  for (Index j = 0; j < values.size() && named.size() <= most_named; ++j) {
    if (breach[j] < 1e-3 * breach.maxCoeff()) continue;
    named.push_back(named.size() < most_named ? fmt::format("{} = {}", labels[j], values[j]) : "others");
  }
  return fmt::format("{} cannot occur together: the covariance ties these variables exactly",
                     fmt::join(named, " and "));
}

/// Throws InvalidArgument at the first finite row that is off the support. `place` says where that row is.
template <class Real, class Place>
void require_possible(const Normal<double>& given, MatrixView<const Real> rows, const Labels& labels, double epsilon,
                      Place place) {
  if (!given.model().is_singular()) return;
  epsilon = std::max<double>(epsilon, std::numeric_limits<Real>::epsilon());
  for_each_chunk(rows, [&](MatrixView<const double> chunk, Index first) {
    const Vector<double> distances = given.mahalanobis2(chunk, {.point_epsilon = epsilon});
    for (Index i = 0; i < chunk.rows(); ++i) {
      if (!std::isinf(distances[i])) continue;
      const Eigen::VectorXd values = Eigen::VectorXd::NullaryExpr(chunk.cols(), [&](Index j) { return chunk(i, j); });
      if (!values.allFinite()) continue;
      throw InvalidArgument(place(first + i) + why_impossible(given.model(), values, labels, epsilon));
    }
  });
}

}  // namespace

template <class Real>
Conditional<Real>::Conditional(const Normal<Real>& normal, const Variables& given, const Labels& labels)
    : device_(normal.device()),
      given_(given_block(normal, given, labels)),
      others_(require_variables(given, normal.dim())),
      epsilon_(derived_epsilon(normal.model(), std::ssize(others_))) {
  for (const Index j : given) labels_.push_back(label_of(labels, j, "variable"));
  const RowMajor whitener = as_eigen(given_.model().whitener());
  std::optional<Split> split = split_by_cholesky(normal.model(), given, others_, whitener);
  auto [coefficients, rest] = split ? std::move(*split) : split_by_projection(normal.model(), given, others_, whitener);
  const Eigen::VectorXd variances = as_eigen(normal.model().sd.view())(others_).cwiseAbs2();
  covariance_ = to_matrix(derived_covariance(normal.model(), std::move(rest), variances));
  coefficients_ = to_matrix(coefficients);
  others_mean_ = to_vector(as_eigen(normal.mean())(others_));
  intercepts_ = to_vector(as_eigen(others_mean_.view()) - coefficients * as_eigen(given_.mean()));
}

template <class Real>
Normal<Real> Conditional<Real>::at(VectorView<const double> values, double epsilon) const {
  for (Index j = 0; j < values.size() && values.size() == given_.dim() && values.device().is_cpu(); ++j) {
    if (!std::isfinite(values[j])) throw InvalidArgument(fmt::format("{} cannot be {}", labels_[j], values[j]));
  }
  require_finite_vector("the list of given values", values, given_.dim());
  const MatrixView<const double> row = values.as_column().transposed();
  require_possible(given_, row, labels_, epsilon, [](Index /*row*/) { return std::string(); });
  Vector<double> mean(others_mean_.size());
  AffineMap{coefficients_, given_.mean(), others_mean_}.apply(row, mean.view().as_column().transposed(), Device::cpu());
  return {mean, covariance_, epsilon_, device_};
}

template <class Real>
void Conditional<Real>::means(MatrixView<const Real> values, MatrixView<Real> out, double epsilon,
                              Index rows_before) const {
  require_input("the array of given values", values, given_.dim(), values.device());
  require_possible(given_, values, labels_, epsilon,
                   [&](Index row) { return fmt::format("in data row {} (counting from 1), ", rows_before + row + 1); });
  AffineMap{coefficients_, given_.mean(), others_mean_}.apply(values, out, device_);
}

template class Conditional<float>;
template class Conditional<double>;

}  // namespace mvnsim
