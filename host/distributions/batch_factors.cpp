#include "host/distributions/batch_factors.hpp"

#include <numbers>
#include <optional>

#include "host/check/agreement.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {
namespace {

Program factoring(Index p) {
  ProgramBuilder steps;
  const Operand factor = steps.cholesky(steps.input(p, p, Shape::lower_triangular));
  steps.output(0, factor, Form::zeros);
  steps.output(1, steps.invert(factor), Form::zeros);
  return std::move(steps).finish();
}

MatrixView<const double> member_of(MatrixView<const double> covariances, Index b, Index p) {
  return {&covariances(b, 0), p, p, {p * covariances.strides().col, covariances.strides().col}};
}

/// Writes the lower triangle, averaged with the upper. Returns whether the entries leave no doubt.
bool pack(MatrixView<const double> cov, double epsilon, double* triangle) {
  bool plain = true;
  for (Index i = 0; i < cov.rows(); ++i) {
    const double variance = cov(i, i);
    plain &= variance > 1e-60 && variance < 1e60;
    for (Index j = 0; j < i; ++j) {
      const double gap = cov(i, j) - cov(j, i);
      plain &= gap * gap <= epsilon * variance * cov(j, j);
      *triangle++ = cov(i, j) - gap / 2;
    }
    *triangle++ = variance;
  }
  return plain;
}

void transpose_triangles(MatrixView<double> squares, Index p) {
  for (Index b = 0; b < squares.rows(); ++b) {
    double* const square = &squares(b, 0);
    for (Index i = 1; i < p; ++i) {
      for (Index j = 0; j < i; ++j) square[j * p + i] = std::exchange(square[i * p + j], 0);
    }
  }
}

/// NaN unless 1/‖L⁻¹‖², on the correlation scale, proves every eigenvalue to be above the rounding `noise`.
double log_root_det(const double* triangle, const double* inverse, Index p, double noise) {
  double squares = 0;
  double product = 1;
  double sum = 0;
  for (Index j = 0; j < p; ++j) {
    double column = 0;
    for (Index i = j; i < p; ++i) column += inverse[i * p + j] * inverse[i * p + j];
    squares += column * triangle[triangle_index(j, j)];
    product *= inverse[j * p + j];
    if (j % 4 == 3 || j + 1 == p) sum -= std::log(std::exchange(product, 1));
  }
  return squares * noise < 1 && std::isfinite(sum) ? sum : std::numeric_limits<double>::quiet_NaN();
}

/// The last row of L·Lᵀ, from a transposed factor.
void confirm(const double* triangle, const double* factor, Index p, Device device) {
  const Index i = p - 1;
  for (Index j = 0; j < p; ++j) {
    double sum = 0;
    for (Index k = 0; k <= j; ++k) sum += factor[k * p + i] * factor[k * p + j];
    const double size = std::sqrt(triangle[triangle_index(i, i)] * triangle[triangle_index(j, j)]);
    require_close(sum, triangle[triangle_index(i, j)], 4 * rounding<double>(p) * size, device,
                  [] { return "a covariance of the batch, from its factor,"; });
  }
}

}  // namespace

void BatchFactors::factor(Index first, MatrixView<double> lower, MatrixView<double> inverse) const {
  const Index count = lower.rows();
  const MatrixView<const double> some = triangles.rows(first, first + count);
  if (device_.is_cpu()) return program_->run({count, {}, some, {lower, inverse}}, {});
  const Matrix<double> there = to_device(some, device_);
  Matrix<double> made(2 * count, p_ * p_, device_);
  program_->run({count, {}, there.view(), {made.rows(0, count), made.rows(count, 2 * count)}}, {});
  copy<double>(made.rows(0, count), lower);
  copy<double>(made.rows(count, 2 * count), inverse);
  device_.synchronize();
}

Matrix<double> BatchFactors::whiteners() const {
  Matrix<double> made(triangles.rows(), p_ * p_);
  const auto tile = [&](Index first, Index count) {
    factor(first, Matrix<double>(count, p_ * p_).view(), made.rows(first, first + count));
    transpose_triangles(made.rows(first, first + count), p_);
  };
  for_each_tile(device_, made.rows(), 3 * p_ * p_, tile, program_->granule());
  return made;
}

BatchFactors::BatchFactors(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon,
                           Device device)
    : triangles(means.rows(), triangle_index(means.cols(), 0)),
      factors(means.rows(), covariances.cols()),
      log_peaks(means.rows()),
      p_(means.cols()),
      device_(device),
      program_(device.backend().kernels<double>().compile(factoring(p_))) {
  const Index p = p_;
  const double noise = 8 * 0x1p-52 * static_cast<double>(p) + 4 * std::sqrt(static_cast<double>(p)) * epsilon;
  const double standard_peak = -static_cast<double>(p) / 2 * std::log(2 * std::numbers::pi);
  const auto tile = [&](Index first, Index count) {
    for (Index b = first; b < first + count; ++b) {
      bool plain = pack(member_of(covariances, b, p), epsilon, &triangles(b, 0));
      for (Index j = 0; j < p; ++j) plain &= std::isfinite(means(b, j));
      log_peaks[b] = plain ? standard_peak : std::numeric_limits<double>::quiet_NaN();
    }
    Matrix<double> inverses(count, p * p);
    factor(first, factors.rows(first, first + count), inverses);
    transpose_triangles(factors.rows(first, first + count), p);
    for (Index b = first; b < first + count; ++b) {
      log_peaks[b] -= log_root_det(&triangles(b, 0), &inverses(b - first, 0), p, noise);
      if (!device.is_cpu() && !std::isnan(log_peaks[b])) confirm(&triangles(b, 0), &factors(b, 0), p, device);
    }
  };
  for_each_tile(device, means.rows(), 3 * p * p, tile, program_->granule());

  for (Index b = 0; b < means.rows(); ++b) {
    if (!std::isnan(log_peaks[b])) continue;
    cpu::poll_interrupt();
    try {
      special.emplace_back(
          b, Normal<double>({&means(b, 0), p, means.strides().col}, member_of(covariances, b, p), epsilon));
    } catch (const InvalidArgument& fault) {
      throw InvalidArgument(fmt::format("member {} of the batch (counting from 0): {}", b, fault.what()));
    }
    copy(special.back().second.factor().transposed(), MatrixView<double>(&factors(b, 0), p, p));
  }
}

}  // namespace mvnsim
