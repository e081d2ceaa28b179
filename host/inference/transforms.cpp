#include "mvnsim/transforms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>

#include "host/inference/rows.hpp"
#include "host/runtime/arguments.hpp"
#include "kernels/backend.hpp"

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

double forward(const Transformation& t, Index j, double x) {
  switch (t.kind) {
    case Kind::square_root: return std::sqrt(x);
    case Kind::log: return std::log(x);
    case Kind::logit: return x > 0.25 && x < 0.75 ? 2 * std::atanh(2 * x - 1) : std::log(x / (1 - x));
    case Kind::fisher_z: return std::atanh(x);
    case Kind::box_cox: break;
  }
  const double log = std::log(x / t.scales[j]);
  const double power = t.lambdas[j] * log;
  // exp is several times faster than expm1, and as good away from zero.
  return power == 0 ? log : (std::abs(power) > 0.25 ? std::exp(power) - 1 : std::expm1(power)) / t.lambdas[j];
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

/// Checks the arguments, and calls work(row) on the CPU's threads.
template <class Work>
void for_each_row(const Transformation& t, MatrixView<const double> rows, MatrixView<double> out, Work work) {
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
  const Index step = ceil_div(8192, std::max<Index>(p, 1));
  Device::cpu().backend().for_each_task(ceil_div(rows.rows(), step), 128 * step * std::max<Index>(p, 1),
                                        [&](Index task) {
                                          for (Index i = task * step; i < std::min(rows.rows(), (task + 1) * step); ++i)
                                            work(i);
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
  require_input("the array of rows", rows, rows.cols(), Device::cpu());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) {
      if (!(rows(i, j) <= domain.low || rows(i, j) >= domain.high)) continue;
      throw InvalidArgument(fmt::format("{}, and {}", cell_text(labels, rows_before + i, j, rows(i, j)), domain.needs));
    }
  }
  for_each_row(*this, rows, out, [&](Index i) {
    for (Index j = 0; j < rows.cols(); ++j) out(i, j) = forward(*this, j, rows(i, j));
  });
}

Index Transformation::invert(MatrixView<const double> rows, MatrixView<double> out) const {
  std::atomic<Index> outside = 0;
  for_each_row(*this, rows, out, [&](Index i) {
    for (Index j = 0; j < rows.cols(); ++j) {
      const double y = rows(i, j);
      out(i, j) = backward(*this, j, y);
      if (std::isnan(out(i, j)) && !std::isnan(y)) ++outside;
    }
  });
  return outside;
}

}  // namespace mvnsim
