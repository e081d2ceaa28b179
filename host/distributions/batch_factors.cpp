#include "host/distributions/batch_factors.hpp"

#include <numbers>
#include <optional>

#include "host/check/agreement.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/tiles.hpp"

namespace mvnsim {
namespace {

Program factoring(Index p, bool inverse) {
  ProgramBuilder steps;
  const Operand factor = steps.cholesky(steps.input(p, p, Shape::lower_triangular));
  steps.output(0, inverse ? steps.invert(factor) : factor, Form::zeros);
  return std::move(steps).finish();
}

/// Gives ‖L⁻¹‖² on the correlation scale, whose inverse is below every eigenvalue, and ln det L.
Program judging(Index p) {
  ProgramBuilder steps;
  const Operand covariance = steps.input(p, p, Shape::lower_triangular);
  const Operand factor = steps.cholesky(covariance);
  steps.output(0, steps.total(Operation::sum, steps.weighted_squares(steps.invert(factor), covariance)));
  steps.output(0, steps.total(Operation::log_diagonal, factor));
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

void BatchFactors::run(const Executable& program, Index first, MatrixView<double> out) const {
  const MatrixView<const double> some = triangles().rows(first, first + out.rows());
  if (device_.is_cpu()) return program.run({out.rows(), {}, some, {out}}, {});
  const Matrix<double> there = to_device(some, device_);
  Matrix<double> made(out.rows(), out.cols(), device_);
  program.run({out.rows(), {}, there.view(), {made.view()}}, {});
  copy<double>(made, out);
  device_.synchronize();
}

Matrix<double> BatchFactors::transposes(bool inverse) const {
  const auto program = device_.backend().kernels<double>().compile(factoring(p_, inverse));
  Matrix<double> made(records.rows(), p_ * p_);
  const auto tile = [&](Index first, Index count) {
    run(*program, first, made.rows(first, first + count));
    transpose_triangles(made.rows(first, first + count), p_);
  };
  for_each_tile(device_, made.rows(), 2 * p_ * p_, tile, program->granule());
  if (inverse) return made;

  auto next = special.begin();
  for (Index b = 0; b < made.rows(); ++b) {
    if (next != special.end() && next->first == b) {
      copy((next++)->second.factor().transposed(), MatrixView<double>(&made(b, 0), p_, p_));
    } else if (!device_.is_cpu()) {
      confirm(&records(b, 0), &made(b, 0), p_, device_);
    }
  }
  return made;
}

BatchFactors::BatchFactors(MatrixView<const double> means, MatrixView<const double> covariances, double epsilon,
                           Device device)
    : records(means.rows(), triangle_index(means.cols(), means.cols())),
      log_peaks(means.rows()),
      p_(means.cols()),
      device_(device) {
  constexpr double doubtful = std::numeric_limits<double>::quiet_NaN();
  const Index p = p_;
  // The rounding of docs/covariances.md.
  const double noise = 8 * 0x1p-52 * static_cast<double>(p) + 4 * std::sqrt(static_cast<double>(p)) * epsilon;
  const double standard_peak = -static_cast<double>(p) / 2 * std::log(2 * std::numbers::pi);
  const auto program = device.backend().kernels<double>().compile(judging(p));
  const auto tile = [&](Index first, Index count) {
    for (Index b = first; b < first + count; ++b) {
      bool plain = pack(member_of(covariances, b, p), epsilon, &records(b, 0));
      double* const mean = &records(b, triangle_index(p, 0));
      for (Index j = 0; j < p; ++j) {
        mean[j] = means(b, j);
        plain &= std::isfinite(mean[j]);
      }
      log_peaks[b] = plain ? standard_peak : doubtful;
    }
    Matrix<double> found(count, 2);
    run(*program, first, found);
    for (Index i = 0; i < count; ++i) log_peaks[first + i] -= found(i, 0) * noise < 1 ? found(i, 1) : doubtful;
  };
  for_each_tile(device, means.rows(), 2 * p * p, tile, program->granule());

  for (Index b = 0; b < means.rows(); ++b) {
    if (!std::isnan(log_peaks[b])) continue;
    cpu::poll_interrupt();
    try {
      special.emplace_back(
          b, Normal<double>({&means(b, 0), p, means.strides().col}, member_of(covariances, b, p), epsilon));
    } catch (const InvalidArgument& fault) {
      throw InvalidArgument(fmt::format("member {} of the batch (counting from 0): {}", b, fault.what()));
    }
  }
}

}  // namespace mvnsim
