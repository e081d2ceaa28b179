#include "mvnsim/transforms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>

#include "host/inference/rows.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/eigen.hpp"
#include "host/runtime/tiles.hpp"
#include "kernels/common/lane_maps.hpp"

namespace mvnsim {
namespace {

using Kind = Transformation::Kind;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The domain is open at both ends.
struct Facts {
  std::string_view name;
  const char* needs;
  double low;
  double high;
};

/// In the order of Kind.
constexpr std::array<Facts, 5> facts{{
    {"sqrt", "the square root needs finite values of 0 or more", -std::numeric_limits<double>::denorm_min(), infinity},
    {"log", "the logarithm needs finite positive values", 0, infinity},
    {"logit", "the logit needs values strictly between 0 and 1", 0, 1},
    {"fisher", "Fisher's z needs values strictly between -1 and 1", -1, 1},
    {"", "Box-Cox needs finite positive values", 0, infinity},
}};

/// Replaces a tile's values, with `spare` of the same shape to work in. Returns the one that has the result.
MatrixView<double> forward(const Transformation& t, MatrixView<double> tile, MatrixView<double> spare) {
  const std::span values(tile.data(), tile.size());
  const auto each = [&](auto function) {
    std::ranges::transform(values, values.begin(), function);
    return tile;
  };
  switch (t.kind) {
    case Kind::square_root: return each([](double x) { return std::sqrt(x); });
    case Kind::logit:
      return each([](double x) { return x > 0.25 && x < 0.75 ? 2 * std::atanh(2 * x - 1) : std::log(x / (1 - x)); });
    case Kind::fisher_z: return each([](double x) { return std::atanh(x); });
    case Kind::log:
      Device::cpu().backend().map_lanes(Logarithms{tile.data(), spare.data(), tile.size()}, 0, tile.size(), {});
      return spare;
    case Kind::box_cox: break;
  }
  for (Index i = 0; i < tile.rows(); ++i) {
    for (Index j = 0; j < tile.cols(); ++j) {
      const double log = std::log(tile(i, j) / t.scales[j]);
      const double power = t.lambdas[j] * log;
      // exp is several times faster than expm1, and as good away from zero.
      tile(i, j) = power == 0 ? log : (std::abs(power) > 0.25 ? std::exp(power) - 1 : std::expm1(power)) / t.lambdas[j];
    }
  }
  return tile;
}

double backward(const Transformation& t, Index j, double y) {
  switch (t.kind) {
    case Kind::square_root: return y >= 0 ? y * y : nan;
    case Kind::log: return std::exp(y);
    case Kind::logit: return 1 / (1 + std::exp(-y));
    case Kind::fisher_z: return std::tanh(y);
    case Kind::box_cox: break;
  }
  const double product = t.lambdas[j] * y;
  return t.scales[j] * std::exp(t.lambdas[j] == 0 ? y : product > -1 ? std::log1p(product) / t.lambdas[j] : nan);
}

void require_arguments(const Transformation& t, MatrixView<const double> rows, MatrixView<double> out) {
  const Index p = t.kind == Kind::box_cox ? std::ssize(t.lambdas) : rows.cols();
  require_input("the array of rows", rows, p, Device::cpu());
  require_output("the output", out, p, Device::cpu());
  if (out.rows() != rows.rows()) {
    throw InvalidArgument(fmt::format("the output has {} rows for {}", out.rows(), rows.rows()));
  }
  if (t.kind == Kind::box_cox) {
    require_finite_vector("the lambdas", t.lambdas, p);
    require_finite_vector("the scales", t.scales, p);
    if (!std::ranges::all_of(t.scales, [](double scale) { return scale > 0; })) {
      throw InvalidArgument("the scales must be positive");
    }
  }
}

/// Calls work(first, tile, spare) on the CPU's threads, where the tile is a contiguous copy of some rows.
template <class Work>
void for_each_copy(MatrixView<const double> rows, Work work) {
  if (rows.size() == 0) return;
  for_each_tile(Device::cpu(), rows.rows(), 4 * rows.cols(), [&](Index first, Index count) {
    const Workspace both(2 * count, rows.cols(), Device::cpu(), {});
    copy(rows.rows(first, first + count), both.view().rows(0, count));
    work(first, both.view().rows(0, count), both.view().rows(count, 2 * count));
  });
}

}  // namespace

Transformation Transformation::named(std::string_view name) {
  const auto* const found = std::ranges::find(facts, name, &Facts::name);
  if (name.empty() || found == facts.end()) {
    throw InvalidArgument(fmt::format("the transformation '{}' is none of sqrt, log, logit and fisher", name));
  }
  return {static_cast<Kind>(found - facts.begin())};
}

void Transformation::apply(MatrixView<const double> rows, MatrixView<double> out, const Labels& labels,
                           Index rows_before) const {
  const Facts& domain = facts.at(static_cast<std::size_t>(kind));
  require_arguments(*this, rows, out);
  // Nothing is written before all is known to be in the domain, since `out` may be the rows themselves.
  std::atomic<bool> is_doubtful = !rows.is_contiguous();
  for_each_tile(Device::cpu(), is_doubtful ? 0 : rows.size(), 4, [&](Index first, Index count) {
    const Eigen::Map<const Eigen::ArrayXd> x(rows.data() + first, count);
    // The sum is NaN if a value is, and then the extremes mean nothing.
    if (!(x.minCoeff() > domain.low && x.maxCoeff() < domain.high) || std::isnan(x.sum())) is_doubtful = true;
  });
  for (Index i = 0; i < rows.rows() && is_doubtful; ++i) {
    for (Index j = 0; j < rows.cols(); ++j) {
      if (!(rows(i, j) <= domain.low || rows(i, j) >= domain.high)) continue;
      throw InvalidArgument(fmt::format("{}, and {}", cell_text(labels, rows_before + i, j, rows(i, j)), domain.needs));
    }
  }
  for_each_copy(rows, [&](Index first, MatrixView<double> tile, MatrixView<double> spare) {
    copy<double>(forward(*this, tile, spare), out.rows(first, first + tile.rows()));
  });
}

Index Transformation::invert(MatrixView<const double> rows, MatrixView<double> out) const {
  require_arguments(*this, rows, out);
  std::atomic<Index> outside = 0;
  for_each_copy(rows, [&](Index first, MatrixView<double> tile, MatrixView<double>) {
    for (Index i = 0; i < tile.rows(); ++i) {
      for (Index j = 0; j < tile.cols(); ++j) {
        out(first + i, j) = backward(*this, j, tile(i, j));
        if (std::isnan(out(first + i, j)) && !std::isnan(tile(i, j))) ++outside;
      }
    }
  });
  return outside;
}

}  // namespace mvnsim
