#include "host/distributions/normal_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/distributions/covariance.hpp"
#include "host/distributions/spectrum.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {
namespace {

/// The condition estimate can be too high. It would have to be so by this factor for a singular matrix to pass.
constexpr double estimate_margin = 32;

Matrix<double> host_doubles(MatrixView<const double> values) { return to_host(values); }

Matrix<double> host_doubles(MatrixView<const float> values) {
  const Matrix<float> narrow = to_host(values);
  Matrix<double> wide(values.rows(), values.cols());
  std::copy_n(narrow.data(), values.size(), wide.data());
  return wide;
}

template <class Input>
void require_shapes(VectorView<const Input> mean, MatrixView<const Input> covariance) {
  require_valid("the mean", mean.as_column());
  require_valid("the covariance", covariance);
  const Index p = covariance.rows();
  if (covariance.cols() != p || p == 0) {
    throw InvalidArgument(
        fmt::format("not a covariance matrix: it must be square and not empty, but is {} by {}", p, covariance.cols()));
  }
  check_dimension(p);
  if (mean.size() != p) {
    throw InvalidArgument(fmt::format("the mean has {} entries, but the covariance is {} by {}", mean.size(), p, p));
  }
}

}  // namespace

void check_dimension(Index dim) {
  if (dim > max_dim) throw InvalidArgument(fmt::format("the dimension {} is above the limit of {}", dim, max_dim));
  // The caller's matrix, our copy, the factor, its inverse, and half a matrix for each of those two when packed.
  const double needed = 5 * sizeof(double) * std::pow(static_cast<double>(dim), 2);
  const auto available = static_cast<double>(Device::cpu().info().memory_bytes);
  if (needed > available) {
    throw OutOfMemory(fmt::format("the dimension {} needs {:.1f} GB of host memory, and this machine has {:.1f} GB",
                                  dim, needed / 1e9, available / 1e9));
  }
}

template <class Input>
NormalModel::NormalModel(VectorView<const Input> given_mean, MatrixView<const Input> given_covariance, double precision,
                         Device device)
    : epsilon(precision), device_(device) {
  require_shapes(given_mean, given_covariance);
  if (!(epsilon > 0 && epsilon < 1e-3)) {
    throw InvalidArgument(fmt::format("a covariance's precision must lie between 0 and 0.001, not {}", epsilon));
  }
  const Matrix<double> column = host_doubles(given_mean.as_column());
  mean = Vector<double>(column.rows());
  for (Index i = 0; i < dim(); ++i) {
    mean[i] = column(i, 0);
    if (!std::isfinite(mean[i])) {
      throw InvalidArgument(fmt::format("entry {} of the mean is {} (counting from 1)", i + 1, mean[i]));
    }
  }
  covariance_ = host_doubles(given_covariance);
  factorise();
}

NormalModel::NormalModel(Vector<double> given_mean, Matrix<double> lower, Device device)
    : mean(std::move(given_mean)),
      sd(to_vector(as_eigen(lower.view()).rowwise().norm())),
      inverse_sd(to_vector(as_eigen(sd.view()).cwiseInverse())),
      factor(std::move(lower)),
      rank(dim()),
      log_det(2 * as_eigen(factor.view()).diagonal().array().log().sum()),
      epsilon(0x1p-52),
      device_(device) {}

NormalModel::NormalModel(const NormalModel& other, Matrix<double> lower)
    : mean(to_host(other.mean.view())),
      sd(to_host(other.sd.view())),
      inverse_sd(to_host(other.inverse_sd.view())),
      factor(std::move(lower)),
      rank(other.rank),
      log_det(other.log_det),
      epsilon(other.epsilon),
      smallest_eigenvalue(other.smallest_eigenvalue),
      device_(other.device_),
      covariance_(to_host(other.covariance())) {
  const auto given = as_eigen(factor.view());
  if (other.shape != Shape::lower_triangular || factor.rows() != dim() || factor.cols() != dim() ||
      !given.isLowerTriangular(0) ||
      !((given.rowwise().stableNorm() - as_eigen(sd.view())).array().abs() <= 1e-9 * as_eigen(sd.view()).array())
           .all()) {
    throw InvalidArgument("the given factor and the distribution's own are not Cholesky factors of one covariance");
  }
}

MatrixView<const double> NormalModel::covariance() const {
  if (covariance_.rows() > 0) return covariance_;
  return factor_product_.get([&] { return to_matrix(gram(as_eigen(factor.view()))); });
}

void NormalModel::factorise() {
  const Index p = dim();
  Standardised standard = standardise(covariance_.view(), epsilon);
  const double noise = 8 * 0x1p-52 * standard.norm + 4 * std::sqrt(static_cast<double>(p)) * epsilon;

  factor = std::move(standard.correlation);
  const bool factored = device_.backend().cholesky(factor.view());
  std::optional<EigenFactors> by_eigenvalues;
  const double estimate = factored ? estimate_smallest_eigenvalue(factor.view()) : 0;
  is_well_conditioned = estimate > 1e-3;
  if (!(estimate > estimate_margin * noise)) {
    standard = standardise(covariance_.view(), epsilon);
    Spectrum spectrum = decide_rank(standard, noise, !factored);
    smallest_eigenvalue = spectrum.smallest;
    by_eigenvalues = std::move(spectrum.factors);
    if (by_eigenvalues) cut = spectrum.cut;
  }
  sd = std::move(standard.sd);
  inverse_sd = std::move(standard.inverse_sd);

  if (by_eigenvalues) {
    shape = Shape::dense;
    factor = std::move(by_eigenvalues->factor);
    whitener_ = std::move(by_eigenvalues->whitener);
    null_space = std::move(by_eigenvalues->null_space);
    rank = whitener_.rows();
    log_det = by_eigenvalues->log_det;
    return;
  }
  long double log_diagonal = 0;
  for (Index i = 0; i < p; ++i) {
    double* const row = &factor(i, 0);
    std::transform(row, row + i + 1, row, [scale = sd[i]](double value) { return unless_negligible(value) * scale; });
    if (sd[i] > 0) {
      ++rank;
      log_diagonal += std::log(row[i]);
    }
  }
  log_det = static_cast<double>(2 * log_diagonal);
}

MatrixView<const double> NormalModel::whitener() const {
  const std::scoped_lock lock(whitener_mutex_);
  if (whitener_.rows() == 0) {
    // On the correlation scale nothing can overflow, and a constant coordinate is a row of the identity.
    const Index p = dim();
    Matrix<double> inverse(p, p);
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j < p; ++j) inverse(i, j) = factor(i, j) * inverse_sd[i];
      if (sd[i] == 0) inverse(i, i) = 1;
    }
    device_.backend().invert_lower(inverse.view());
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j <= i; ++j) inverse(i, j) = unless_negligible(inverse(i, j)) * inverse_sd[j];
    }
    whitener_ = std::move(inverse);
  }
  return whitener_.view();
}

double NormalModel::log_peak() const {
  return -(static_cast<double>(rank) * std::log(2 * std::numbers::pi) + log_det) / 2;
}

template NormalModel::NormalModel(VectorView<const float>, MatrixView<const float>, double, Device);
template NormalModel::NormalModel(VectorView<const double>, MatrixView<const double>, double, Device);

}  // namespace mvnsim
