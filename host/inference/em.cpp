// With K = Σ⁻¹ and r = x - μ, the missing part m of a row has the mean -K_mm⁻¹·K_mo·r_o and the covariance K_mm⁻¹. So a
// pattern inverts only a matrix as large as its gaps. The steps are extrapolated as in SQUAREM (Varadhan and Roland).
#include "host/inference/em.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "host/inference/rows.hpp"
#include "host/runtime/dense.hpp"
#include "kernels/backend.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

/// On the standard scale, a variable with less variance than this, given the others, is on its way to none.
constexpr double least_variance = 1e-10;
constexpr Index max_iterations = 20000;

/// Replaces a positive definite matrix by minus its inverse, and returns ln det.
double sweep(Eigen::Map<RowMajor> a) {
  double log_det = 0;
  for (Index k = 0; k < a.rows(); ++k) {
    const double inverse = 1 / a(k, k);
    log_det += std::log(a(k, k));
    for (Index i = 0; i < a.rows(); ++i) {
      if (i == k) continue;
      const double factor = a(i, k) * inverse;
      a.row(i) -= factor * a.row(k);
      a(i, k) = factor;
    }
    a.row(k) *= inverse;
    a(k, k) = -inverse;
  }
  return log_det;
}

/// Sums over some groups.
struct Expectations {
  explicit Expectations(Index p) : products(RowMajor::Zero(p + 1, p + 1)), uncertainty(RowMajor::Zero(p, p)) {}

  RowMajor products;  ///< Of the completed z - w·μ, and w.
  RowMajor uncertainty;
  double log_dets = 0;
};

Expectations expect(const ReducedData& data, std::span<const ReducedData::Group> groups, const Eigen::RowVectorXd& mean,
                    const RowMajor& precision) {
  const Index p = mean.size();
  Expectations sums(p);
  RowMajor block(256, p + 1);
  Index filled = 0;
  const auto flush = [&] { sums.products += gram(block.topRows(std::exchange(filled, 0)).transpose()); };
  std::vector<double> memory;
  Eigen::VectorXd pull(p);
  for (const ReducedData::Group& group : groups) {
    const std::vector<Index>& gaps = group.missing;
    const Index m = std::ssize(gaps);
    const auto count = static_cast<double>(group.count);
    memory.resize(m * m);
    Eigen::Map<RowMajor> swept(memory.data(), m, m);
    for (Index i = 0; i < m * m; ++i) memory[i] = precision(gaps[i / m], gaps[i % m]);
    sums.log_dets += count * sweep(swept);
    for (Index i = 0; i < m * m; ++i) sums.uncertainty(gaps[i / m], gaps[i % m]) -= count * memory[i];

    for (Index i = group.begin; i < group.end; ++i) {
      auto residual = block.row(filled).head(p);
      block(filled, p) = data.rows(i, p);
      residual = data.rows.row(i).head(p) - data.rows(i, p) * mean;
      for (const Index j : gaps) residual[j] = 0;
      for (Index k = 0; k < m; ++k) pull[k] = precision.row(gaps[k]).dot(residual);
      for (Index k = 0; k < m; ++k) residual[gaps[k]] = swept.row(k).dot(pull.head(m));
      if (++filled == block.rows()) flush();
    }
  }
  flush();
  return sums;
}

/// Parameters are Σ with μ as a last row.
struct EmStep {
  RowMajor from;
  RowMajor to;
  double loglik;               ///< At `from`, without its constant.
  Eigen::VectorXd precisions;  ///< The diagonal of K at `from`.
};

/// Nothing if Σ is not positive definite.
std::optional<EmStep> step(const ReducedData& data, const RowMajor& from) {
  const Index p = from.cols();
  const auto inverse = invert_positive_definite(from.topRows(p));
  if (!inverse) return std::nullopt;

  // The parts depend on the data alone, so the sums do not depend on the threads.
  const Index groups = std::ssize(data.groups);
  const Index parts = std::clamp<Index>(data.rows.rows() / (8 * p + 1024), 1, std::min<Index>(groups, 32));
  std::vector<std::optional<Expectations>> sums(parts);
  Device::cpu().backend().for_each_task(parts, data.rows.size() / parts * (p + 8), [&](Index part) {
    const auto begin = data.groups.begin();
    sums[part] = expect(data, {begin + groups * part / parts, begin + groups * (part + 1) / parts}, from.row(p),
                        inverse->matrix);
  });
  Expectations total(p);
  for (const auto& part : sums) {
    total.products += part->products;  // NOLINT(bugprone-unchecked-optional-access)
    total.uncertainty += part->uncertainty;
    total.log_dets += part->log_dets;
  }

  const auto n = static_cast<double>(data.n);
  const RowMajor scatter = total.products.topLeftCorner(p, p);
  const Eigen::RowVectorXd shift = total.products.row(p).head(p) / n;
  EmStep made{from, RowMajor(p + 1, p),
              -(n * inverse->log_det + total.log_dets + scatter.cwiseProduct(inverse->matrix).sum()) / 2,
              inverse->matrix.diagonal()};
  made.to.topRows(p) = (scatter + (total.uncertainty + total.uncertainty.transpose()) / 2) / n;
  made.to.topRows(p) -= shift.transpose() * shift;
  made.to.row(p) = from.row(p) + shift;
  return made;
}

[[noreturn]] void refuse(const Eigen::VectorXd& blame, const Labels& labels, const std::string& what) {
  Index column = 0;
  blame.maxCoeff(&column);
  throw InvalidArgument(
      fmt::format("{}: {} is a linear combination of other columns, or too few rows have it together with them; leave "
                  "it out",
                  what, label_of(labels, column)));
}

}  // namespace

EmResult run_em(const ReducedData& data, const Labels& labels) {
  const Index p = data.centre.size();
  Index iterations = 1;
  EmStep current = step(data, RowMajor::Identity(p + 1, p)).value();
  const auto plain_step = [&](const EmStep& last) {
    ++iterations;
    auto next = step(data, last.to);
    if (!next || next->precisions.maxCoeff() > 1 / least_variance) {
      refuse((next ? *next : last).precisions, labels, "the likelihood has no maximum");
    }
    if (iterations > max_iterations)
      refuse(next->precisions.cwiseQuotient(data.observed), labels, "EM does not settle");
    return std::move(*next);
  };

  for (double longest = 4;;) {
    EmStep next = plain_step(current);
    // Near a singular Σ the steps are short too, but the precisions keep growing.
    const double rounding = 0x1p-48 * next.precisions.maxCoeff();
    const double growth = (next.precisions.cwiseQuotient(current.precisions).array() - 1).abs().maxCoeff();
    if ((next.to - next.from).cwiseAbs().maxCoeff() < 1e-12 + rounding && growth < 1e-9 + rounding) {
      const Eigen::VectorXd constants = (data.scale.array().log() + std::log(2 * std::numbers::pi) / 2).matrix();
      const RowMajor scales = data.scale * data.scale.transpose();
      return {data.centre + data.scale.cwiseProduct(next.to.row(p).transpose()),
              next.to.topRows(p).cwiseProduct(scales), next.loglik - data.observed.dot(constants), iterations};
    }

    const RowMajor first = current.to - current.from;
    const RowMajor bend = next.to - next.from - first;
    const double length = std::min(first.norm() / bend.norm(), longest);
    std::optional<EmStep> leap;
    if (length > 1) {
      leap = step(data, current.from + 2 * length * first + length * length * bend);
      ++iterations;
    }
    const double noise = rounding * data.observed.sum();
    const bool gained = leap && leap->loglik >= next.loglik - noise && leap->precisions.maxCoeff() < 1 / least_variance;
    longest = !gained ? std::max(longest / 4, 4.0) : length == longest ? 4 * longest : longest;
    current = plain_step(gained ? *leap : next);
  }
}

}  // namespace mvnsim
