#include "host/runtime/dense.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/check/agreement.hpp"
#include "host/runtime/arguments.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/random/normals.hpp"

namespace mvnsim {
namespace {

/// A random vector tests V·A = Λ·V and Vᵀ·V = I in O(p²).
void confirm(const RowMajor& matrix, const EigenSystem& system, Device device) {
  const Index p = matrix.rows();
  Eigen::VectorXd probe(p);
  random::row_normals(probe.data(), p, 0, 0, random::Purpose::probes);
  const Eigen::VectorXd turned = system.vectors * probe;
  const Eigen::VectorXd image = system.vectors * (matrix * probe);
  const Eigen::VectorXd back = system.vectors.transpose() * turned;
  const double bound = 64 * static_cast<double>(p + 8) * 0x1p-52 * probe.norm();
  const double norm = system.values.cwiseAbs().maxCoeff();
  for (Index i = 0; i < p; ++i) {
    const auto what = [&] { return fmt::format("a test of eigenvector {}", i + 1); };
    require_close(system.values[i] * turned[i], image[i], bound * norm, device, what);
    require_close(back[i], probe[i], bound, device, what);
  }
}

/// Recomputes the first row and the last, wherever they are.
template <class Real>
void confirm(const AffineMap& map, MatrixView<const Real> points, MatrixView<const Real> out, Device device) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = [](double value) { return static_cast<double>(static_cast<Real>(value)); };
  for (const Index row : {Index{0}, points.rows() - 1}) {
    const Matrix<Real> point = to_host(points.rows(row, row + 1));
    const Matrix<Real> image = to_host(out.rows(row, row + 1));
    for (Index i = 0; i < out.cols(); ++i) {
      double sum = map.offset.size() > 0 ? map.offset[i] : 0;
      double size = std::abs(sum);
      for (Index j = 0; j < points.cols(); ++j) {
        const double centred = point(0, j) - (map.centre.size() > 0 ? rounded(map.centre[j]) : 0);
        const double term = rounded(map.matrix(i, j)) * centred;
        sum += term;
        size += std::abs(term);
      }
      if (!(size < Limits::max())) continue;
      const double bound = static_cast<double>(points.cols() + 8) * (Limits::epsilon() * size + Limits::min());
      require_close(image(0, i), sum, bound, device, [] { return "a linear combination of a row"; });
    }
  }
}

}  // namespace

RowMajor product_rows(const RowMajor& a, const RowMajor& b) {
  if (a.size() == 0 || b.size() == 0) return RowMajor::Zero(a.rows(), b.rows());
  RowMajor product(a.rows(), b.rows());
  AffineMap{view_of(b)}.apply(view_of(a), view_of(product), Device::cpu());
  return product;
}

RowMajor gram(const RowMajor& a) {
  constexpr Index block = 192;
  if (a.rows() <= block || a.cols() == 0) return product_rows(a, a);
  RowMajor product(a.rows(), a.rows());
  for (Index first = 0; first < a.rows(); first += block) {
    const Index count = std::min(block, a.rows() - first);
    AffineMap{view_of(a).rows(first, first + count)}.apply(
        view_of(a).rows(first, a.rows()), view_of(product).rows(first, a.rows()).cols(first, first + count),
        Device::cpu());
    product.block(0, first, first, count) = product.block(first, 0, count, first).transpose();
  }
  return product;
}

std::optional<Inverse> invert_positive_definite(RowMajor matrix) {
  const Backend& cpu = Device::cpu().backend();
  if (!matrix.allFinite() || !cpu.cholesky(view_of(matrix))) return std::nullopt;
  const double log_det = 2 * matrix.diagonal().array().log().sum();
  cpu.invert_lower(view_of(matrix));
  return Inverse{gram(matrix.transpose()), log_det};
}

EigenSystem symmetric_eigen(const RowMajor& matrix, Device device, bool with_vectors) {
  const double scale = std::ldexp(1, -std::ilogb(std::max(matrix.lpNorm<Eigen::Infinity>(), 0x1p-1000)));
  EigenSystem system{Eigen::VectorXd(matrix.rows()), scale * matrix};
  device.backend().eigen(view_of(system.vectors), {system.values.data(), matrix.rows()}, with_vectors);
  system.values /= scale;
  if (!device.is_cpu() && with_vectors) confirm(matrix, system, device);
  return system;
}

template <class Real>
void AffineMap::apply(MatrixView<const Real> points, MatrixView<Real> out, Device device) const {
  require_input("the array of rows", points, matrix.cols(), points.device().is_cpu() ? Device::cpu() : device);
  require_output("the output", out, matrix.rows(), points.device());
  if (out.rows() != points.rows()) {
    throw InvalidArgument(fmt::format("the output has {} rows for {} points", out.rows(), points.rows()));
  }
  if (out.size() == 0) return;
  const auto transform = device.backend().kernels<Real>().make_transform(matrix, centre, offset);
  if (points.device().shares_memory_with(device)) {
    transform->apply(points, out, {});
    device.synchronize();
    if (!device.is_cpu()) confirm<Real>(*this, points, out, device);
    return;
  }
  const Index row_bytes = (points.cols() + out.cols()) * Index{sizeof(Real)};
  const Index step = std::min(points.rows(), floor_power_of_two(device.backend().chunk_bytes() / row_bytes));
  Matrix<Real> in(step, points.cols(), device);
  Matrix<Real> made(step, out.cols(), device);
  for (Index first = 0; first < points.rows(); first += step) {
    const Index count = std::min(step, points.rows() - first);
    copy(points.rows(first, first + count), in.rows(0, count));
    transform->apply(in.rows(0, count), made.rows(0, count), {});
    copy<Real>(made.rows(0, count), out.rows(first, first + count));
    device.synchronize();
    confirm<Real>(*this, points.rows(first, first + count), out.rows(first, first + count), device);
  }
}

template void AffineMap::apply(MatrixView<const float>, MatrixView<float>, Device) const;
template void AffineMap::apply(MatrixView<const double>, MatrixView<double>, Device) const;

}  // namespace mvnsim
