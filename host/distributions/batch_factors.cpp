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

/// Writes the lower triangle, averaged with the upper. Any doubt makes its first entry negative.
void pack(MatrixView<const double> cov, double epsilon, double* triangle) {
  bool plain = true;
  double* to = triangle;
  for (Index i = 0; i < cov.rows(); ++i) {
    plain = plain && cov(i, i) > 1e-60 && cov(i, i) < 1e60;
    for (Index j = 0; j <= i; ++j) {
      const double gap = cov(i, j) - cov(j, i);
      plain = plain && gap * gap <= epsilon * cov(i, i) * cov(j, j);
      *to++ = cov(i, j) - gap / 2;
    }
  }
  if (!plain) triangle[0] = -1;
}

/// Transposes both, and returns the log-density at the mean. That is NaN unless 1/‖L⁻¹‖², on the correlation scale,
/// proves every eigenvalue to be above the rounding of docs/covariances.md.
double conclude(MatrixView<const double> cov, double epsilon, double* factor, double* whitener) {
  const Index p = cov.rows();
  const auto dim = static_cast<double>(p);
  double squares = 0;
  double product = 1;
  double log_product = 0;
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j <= i; ++j) {
      squares += whitener[i * p + j] * whitener[i * p + j] * cov(j, j);
      std::swap(factor[i * p + j], factor[j * p + i]);
      std::swap(whitener[i * p + j], whitener[j * p + i]);
    }
    product *= factor[i * p + i];
    if (i % 4 == 3 || i + 1 == p) log_product += std::log(std::exchange(product, 1));
  }
  const bool proven = squares * (8 * 0x1p-52 * dim + 4 * std::sqrt(dim) * epsilon) < 1 && std::isfinite(log_product);
  return proven ? -log_product - dim / 2 * std::log(2 * std::numbers::pi) : std::numeric_limits<double>::quiet_NaN();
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

BatchFactors::BatchFactors(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon,
                           Device device)
    : factors(means.rows(), covariances.cols()), whiteners(means.rows(), covariances.cols()), log_peaks(means.rows()) {
  const Index p = means.cols();
  const auto program = device.backend().kernels<double>().compile(factoring(p));
  const auto tile = [&](Index first, Index count) {
    Matrix<double> triangles(count, triangle_index(p, 0));
    for (Index b = 0; b < count; ++b) pack(member_of(covariances, first + b, p), epsilon, &triangles(b, 0));
    const MatrixView<double> lower = factors.rows(first, first + count);
    const MatrixView<double> inverse = whiteners.rows(first, first + count);
    if (device.is_cpu()) {
      program->run({count, {}, std::as_const(triangles).view(), {lower, inverse}}, {});
    } else {
      const Matrix<double> there = to_device(triangles, device);
      Matrix<double> made(2 * count, p * p, device);
      program->run({count, {}, there.view(), {made.rows(0, count), made.rows(count, 2 * count)}}, {});
      copy<double>(made.rows(0, count), lower);
      copy<double>(made.rows(count, 2 * count), inverse);
      device.synchronize();
    }
    for (Index b = 0; b < count; ++b) {
      double& peak = log_peaks[first + b];
      peak = conclude(member_of(covariances, first + b, p), epsilon, &lower(b, 0), &inverse(b, 0));
      for (Index j = 0; j < p; ++j) peak += 0 * means(first + b, j);
      if (!device.is_cpu() && !std::isnan(peak)) confirm(&triangles(b, 0), &lower(b, 0), p, device);
    }
  };
  for_each_tile(device, means.rows(), 3 * p * p, tile, program->granule());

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
