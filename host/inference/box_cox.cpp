// The search runs on standardised logarithms, where λ is of order 1 whatever the data's units and spread.
#include <fmt/format.h>

#include <algorithm>
#include <boost/math/interpolators/quintic_hermite.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/inference/box_cox_likelihood.hpp"
#include "host/inference/summary.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/transforms.hpp"

namespace mvnsim {
namespace {

constexpr double normal_975 = 1.959963984540054;
constexpr int max_steps = 200;
constexpr Index profile_points = 41;
/// The profile is drawn this many times as far from the maximum as the interval reaches.
constexpr double profile_reach = 1.5;

struct NoMaximum : std::exception {
  explicit NoMaximum(Index of) : variable(of) {}

  Index variable;
};

/// The inverse of a symmetric matrix with its eigenvalues made positive, so that Newton's step goes downhill.
RowMajor downhill_inverse(const RowMajor& hessian) {
  if (hessian.size() == 0) return hessian;
  if (auto inverse = invert_positive_definite(hessian)) return std::move(inverse->matrix);
  const EigenSystem system = symmetric_eigen(hessian);
  const Eigen::ArrayXd sizes = system.values.array().abs();
  return gram(system.vectors.transpose() * sizes.max(1e-8 * sizes.maxCoeff() + 1e-300).rsqrt().matrix().asDiagonal());
}

/// Newton's method over the `free` λ. The last short step is taken on the quadratic model alone.
BoxCoxPoint minimise(BoxCoxLikelihood& likelihood, BoxCoxPoint at, const std::vector<Index>& free) {
  for (int steps = 0; steps < max_steps; ++steps) {
    Eigen::VectorXd step = Eigen::VectorXd::Zero(at.lambdas.size());
    step(free) = -downhill_inverse(at.hessian(free, free)) * at.gradient(free);
    const double gain = -step.dot(at.gradient) / 2;
    if (gain < 1e-11 / likelihood.n() + 1e-17) {
      return {at.lambdas + step, at.value - gain, at.gradient + at.hessian * step, at.hessian};
    }
    step /= std::max(1.0, (step.array().abs() / (1 + at.lambdas.array().abs())).maxCoeff());
    for (int halvings = 0; halvings < 60; ++halvings, step /= 2) {
      auto next = likelihood.at(at.lambdas + step);
      // So small a gain may be lost in the rounding of the value, though not in that of the gradient.
      if (!next || (gain > 1e-9 && next->value >= at.value)) continue;
      at = std::move(*next);
      break;
    }
  }
  Index largest = 0;
  at.lambdas.cwiseAbs().maxCoeff(&largest);
  throw NoMaximum{largest};
}

/// The likelihood along one λ, with the others at their best.
class Profile {
 public:
  Profile(BoxCoxLikelihood& likelihood, const BoxCoxPoint& best, Index variable)
      : likelihood_(likelihood), best_(best), k_(variable) {
    for (Index j = 0; j < best.lambdas.size(); ++j) {
      if (j != k_) free_.push_back(j);
    }
  }

  /// Writes the interval and the curve, in λ divided by `spread`.
  void describe(double spread, Index row, BoxCox& result) {
    const BoxCoxPoint low = edge(-1);
    const BoxCoxPoint high = edge(1);
    const double middle = best_.lambdas[k_];
    const BoxCoxPoint first = moved(low, std::lerp(middle, low.lambdas[k_], profile_reach));
    const BoxCoxPoint last = moved(high, std::lerp(middle, high.lambdas[k_], profile_reach));
    std::vector<double> x;
    std::vector<double> y;
    std::vector<double> slopes;
    std::vector<double> bends;
    for (const BoxCoxPoint* node : {&first, &low, &best_, &high, &last}) {
      x.push_back(node->lambdas[k_]);
      y.push_back(node->value - best_.value);
      slopes.push_back(node->gradient[k_]);
      bends.push_back(curvature(*node));
    }
    const boost::math::interpolators::quintic_hermite curve(std::move(x), std::move(y), std::move(slopes),
                                                            std::move(bends));
    for (Index i = 0; i < profile_points; ++i) {
      const double share = 2 * static_cast<double>(i) / (profile_points - 1) - 1;
      const double lambda = std::lerp(middle, (share < 0 ? first : last).lambdas[k_], std::abs(share));
      result.profile_lambdas(row, i) = lambda / spread;
      result.profile_logliks(row, i) = 0.0 - likelihood_.n() * curve(lambda);
    }
    result.intervals(row, 0) = (low.lambdas[k_] + to_edge(low)) / spread;
    result.intervals(row, 1) = (high.lambdas[k_] + to_edge(high)) / spread;
  }

 private:
  /// How all λ move with this one.
  [[nodiscard]] Eigen::VectorXd tangent(const BoxCoxPoint& at) const {
    Eigen::VectorXd direction = Eigen::VectorXd::Unit(at.lambdas.size(), k_);
    direction(free_) = -downhill_inverse(at.hessian(free_, free_)) * Eigen::VectorXd(at.hessian.col(k_))(free_);
    return direction;
  }

  [[nodiscard]] double curvature(const BoxCoxPoint& at) const { return at.hessian.row(k_).dot(tangent(at)); }

  BoxCoxPoint moved(const BoxCoxPoint& from, double lambda) {
    Eigen::VectorXd guess = from.lambdas + (lambda - from.lambdas[k_]) * tangent(from);
    auto start = likelihood_.at(guess);
    if (!start || likelihood_.n() * (start->value - from.value) > 100) {
      guess = from.lambdas;
      guess[k_] = lambda;
      start = likelihood_.at(guess);
    }
    if (!start) throw NoMaximum{k_};
    return minimise(likelihood_, std::move(*start), free_);
  }

  /// The root of twice the log-likelihood ratio. It is nearly linear in λ.
  [[nodiscard]] double root(const BoxCoxPoint& at) const {
    return std::sqrt(2 * likelihood_.n() * std::max(at.value - best_.value, 0.0));
  }

  [[nodiscard]] double to_edge(const BoxCoxPoint& at) const {
    return (normal_975 - root(at)) * root(at) / (likelihood_.n() * at.gradient[k_]);
  }

  BoxCoxPoint edge(double side) {
    const double middle = best_.lambdas[k_];
    double inside = 0;
    double outside = std::numeric_limits<double>::infinity();
    double distance =
        std::min(normal_975 / std::sqrt(likelihood_.n() * std::abs(curvature(best_))), 4 + std::abs(middle));
    BoxCoxPoint at = best_;
    for (int steps = 0; steps < max_steps; ++steps) {
      at = moved(at, middle + side * distance);
      if (std::abs(root(at) - normal_975) < 1e-4) return at;
      (root(at) < normal_975 ? inside : outside) = distance;
      const double limit = std::min(outside, 4 * distance);
      distance += side * to_edge(at);
      if (!(distance > inside && distance < limit)) distance = (inside + limit) / 2;
    }
    throw NoMaximum{k_};
  }

  BoxCoxLikelihood& likelihood_;
  const BoxCoxPoint& best_;
  Index k_;
  std::vector<Index> free_;
};

/// Writes the logarithms, standardised, and returns their mean and standard deviation.
std::pair<double, double> standardise_logs(VectorView<const double> values, Eigen::Ref<Eigen::RowVectorXd> logs) {
  constexpr Index step = 16384;
  // The logarithm of a ratio keeps the digits of values that lie close together.
  const double origin = values[0];
  const double log_origin = std::log(origin);
  Device::cpu().backend().for_each_task(ceil_div(values.size(), step), 64 * step, [&](Index task) {
    for (Index i = task * step; i < std::min(values.size(), (task + 1) * step); ++i) {
      const double ratio = values[i] / origin;
      logs[i] = std::isnormal(ratio) ? std::log(ratio) : std::log(values[i]) - log_origin;
    }
  });
  const double mean = logs.mean();
  logs.array() -= mean;
  const double spread = logs.norm() / std::sqrt(static_cast<double>(logs.size()));
  logs /= spread;
  return {log_origin + mean, spread};
}

/// Fits the columns of `rows` jointly. They are the result's from `first` on.
void fit_columns(MatrixView<const double> rows, Index first, const Data& data, BoxCox& result) {
  const Index p = rows.cols();
  RowMajor logs(p, rows.rows());
  std::vector<std::pair<double, double>> scales;
  for (Index j = 0; j < p; ++j) {
    scales.push_back(standardise_logs({&rows(0, j), rows.rows(), rows.strides().row}, logs.row(j)));
    if (!(scales.back().second > 0x1p-52)) require_usable_column(data.labels, first + j, rows(0, j), 0);
  }
  if (p > 1) {
    Summary of_logs(view_of(logs).transposed());
    for (Index j = 0; j < p; ++j) of_logs.labels.push_back("the logarithm of " + label_of(data.labels, j));
    std::ignore = of_logs.full_rank_model(0, "a joint Box-Cox fit");
  }

  BoxCoxLikelihood likelihood(view_of(logs), data.device);
  std::vector<Index> all(p);
  std::iota(all.begin(), all.end(), 0);
  try {
    const BoxCoxPoint best = minimise(likelihood, likelihood.at(Eigen::VectorXd::Zero(p)).value(), all);
    for (Index j = 0; j < p; ++j) {
      const auto [log_mean, spread] = scales[j];
      const double lambda = best.lambdas[j] / spread;
      // A typical x^λ from 1e-6 to 1e30 leaves the result ten digits, and its squares in range.
      const bool in_range = lambda * log_mean > -13.8 && lambda * log_mean < 69;
      result.transformation.lambdas.push_back(lambda);
      result.transformation.scales.push_back(in_range ? 1 : std::exp(log_mean));
      Profile(likelihood, best, j).describe(spread, first + j, result);
    }
  } catch (const NoMaximum& failure) {
    throw InvalidArgument(
        fmt::format("the Box-Cox likelihood has no clear maximum for {}: there are too few rows, or a "
                    "power of it is a linear combination of powers of the others",
                    label_of(data.labels, first + failure.variable)));
  }
}

}  // namespace

BoxCox box_cox(const Data& data, bool joint) {
  const HeldRows held = hold_rows(data);
  const MatrixView<const double> rows = held.view;
  const Index p = rows.cols();
  BoxCox result{0, 0, {}, Matrix<double>(p, 2), Matrix<double>(p, profile_points), Matrix<double>(p, profile_points)};
  for (Index i = 0; i < rows.rows(); ++i) {
    Index present = 0;
    for (Index j = 0; j < p; ++j) {
      const double x = rows(i, j);
      if (x <= 0 || std::isinf(x)) {
        throw InvalidArgument(cell_text(data.labels, i, j, x) + ", and Box-Cox needs finite positive values");
      }
      present += x > 0 ? 1 : 0;
    }
    ++(present >= (joint ? p : 1) ? result.n : result.skipped_rows);
  }

  if (joint) {
    const Summary summary(with_rows(data, rows));
    std::ignore = summary.full_rank_model(2 * p + 1, "a joint Box-Cox fit");
    fit_columns(complete_rows(rows, {}).view, 0, data, result);
    return result;
  }
  for (Index j = 0; j < p; ++j) {
    const HeldRows column = complete_rows(rows.cols(j, j + 1), {});
    if (column.view.rows() < 3) {
      throw InvalidArgument(fmt::format("too few rows: Box-Cox needs 3 values or more, and {} has {}",
                                        label_of(data.labels, j), column.view.rows()));
    }
    fit_columns(column.view, j, data, result);
  }
  return result;
}

}  // namespace mvnsim
