#include "mvnsim/probability.hpp"

#include "host/integration/quadrature.hpp"
#include "host/integration/sobol.hpp"
#include "host/integration/tilting.hpp"
#include "host/integration/unseen.hpp"
#include "host/runtime/arguments.hpp"

namespace mvnsim {
namespace {

/// Boxes are taken in groups whose plans have about this many numbers, and blocks of points in waves of this many.
constexpr Index group_values = Index{1} << 22;
constexpr Index wave_blocks = Index{1} << 16;
/// In the multiply-adds of GenzWeights::cost().
constexpr Index default_work = Index{1} << 39;

/// A box that needs points.
struct Integral {
  std::vector<double> plan;
  Probability* result = nullptr;
  Index rank = 0;
  double log_scale = 0;
  Unseen unseen{};
  Index offset = 0;  ///< Of its plan among the group's.
  Sobol::Sums sums{};

  /// Returns whether it is done.
  bool conclude(Index points, const ProbabilityOptions& options) const {
    const Estimate scaled = sums.estimate(points);
    result->log_value = std::min(std::log(scaled.value) + log_scale, 0.0);
    result->value = std::exp(result->log_value);
    const double rounding = 1e-14 * (1 + std::abs(log_scale));
    // The scramblings can agree more closely than the arithmetic does. Where all are zero, they say nothing.
    result->relative_se = scaled.value > 0
                              ? std::max(std::max(scaled.se, unseen.floor(points)) / scaled.value, rounding)
                              : std::numeric_limits<double>::infinity();
    result->se =
        scaled.value > 0 ? result->value * result->relative_se : std::exp(log_scale) / static_cast<double>(points);
    result->n = points;
    result->converged = 3 * result->se <= options.tolerance && 3 * result->relative_se <= options.relative_tolerance;
    const Index most = options.max_points > 0 ? options.max_points : default_work / (rank * (rank / 2 + 200));
    return result->converged || rounding > 1e-4 || points > std::min(most, Sobol::most_points) / 2;
  }
};

void sum_weights(const Sobol& sobol, const Vector<double>& plans, Index rank, std::span<const PointBlock> blocks,
                 std::span<double> sums) {
  const Device device = plans.view().device();
  const auto tile = [&](Index first, Index count) {
    const Items<PointBlock> there(count, device, {});
    const Items<double> found(count, device, {});
    const Lines uniforms(rank - 1, count, device);
    const Lines values(rank - 1, count, device);
    const Workspace weights(count, PointBlock::size, device, {});
    there.upload(blocks.subspan(first, count));
    sobol.fill(there.data(), count, uniforms, false);
    device.backend().map_lanes(GenzWeights{plans.data(), there.data(), uniforms.data(), values.data(), values.pitch(),
                                           weights.view().data(), rank, false},
                               0, count * PointBlock::size, {});
    sum_rows({SumRows::Of::values, weights.view(), found.data()}, {});
    found.download(sums.subspan(first, count));
  };
  // However many the variables, a card needs about a block for each multiprocessor.
  for_each_tile(device, std::ssize(blocks), 2 * rank * PointBlock::size, tile, device.is_cpu() ? 1 : 128);
}

void integrate(std::vector<Integral> open, const ProbabilityOptions& options, Device device) {
  std::vector<double> joined;
  Index rank = 0;
  for (Integral& each : open) {
    each.offset = std::ssize(joined);
    joined.insert(joined.end(), each.plan.begin(), each.plan.end());
    rank = std::max(rank, each.rank);
  }
  const Vector<double> plans = to_device(VectorView<const double>(joined), device);
  const Sobol sobol(rank - 1, options.seed, device);
  for (Sobol::Round round; !open.empty(); round = round.next()) {
    const Index total = std::ssize(open) * round.blocks();
    for (Index first = 0; first < total; first += wave_blocks) {
      std::vector<PointBlock> blocks;
      for (Index i = first; i < std::min(first + wave_blocks, total); ++i) {
        blocks.push_back(round.block(i % round.blocks(), open[i / round.blocks()].offset));
      }
      std::vector<double> sums(blocks.size());
      sum_weights(sobol, plans, rank, blocks, sums);
      for (Index i = 0; i < std::ssize(sums); ++i)
        open[(first + i) / round.blocks()].sums[blocks[i].scrambling] += sums[i];
    }
    std::erase_if(open, [&](const Integral& each) { return each.conclude(round.points_after(), options); });
  }
}

VectorView<const double> row_of(MatrixView<const double> bounds, Index i) {
  if (bounds.cols() == 0) return {};
  return {bounds.data() + i * bounds.strides().row, bounds.cols(), bounds.strides().col, bounds.device()};
}

}  // namespace

std::vector<Probability> probabilities(const Normal<double>& normal, MatrixView<const double> lower,
                                       MatrixView<const double> upper, ProbabilityOptions options) {
  if (!(options.tolerance >= 0 && options.relative_tolerance >= 0)) {
    throw InvalidArgument(
        fmt::format("the tolerances cannot be {} and {}", options.tolerance, options.relative_tolerance));
  }
  if (options.max_points != 0 && options.max_points < Sobol::least_points) {
    throw InvalidArgument(
        fmt::format("the most points must be {} or more, not {}", Sobol::least_points, options.max_points));
  }
  if (lower.cols() > 0 && upper.cols() > 0 && lower.rows() != upper.rows()) {
    throw InvalidArgument(fmt::format("there are {} rows of lower bounds and {} of upper", lower.rows(), upper.rows()));
  }
  const Index p = normal.dim();
  const Index boxes = std::max(lower.rows(), upper.rows());
  const auto bounds_of = [&](Index i) {
    return Bounds(row_of(lower, i), row_of(upper, i), p, boxes > 1 ? fmt::format("in box {}, ", i + 1) : "");
  };
  for (Index i = 0; i < boxes; ++i) bounds_of(i);

  std::vector<Probability> results(boxes);
  const Index group = ceil_div(group_values, p * p + 64);
  for (Index first = 0; first < boxes; first += group) {
    std::vector<Integral> open(std::min(group, boxes - first));
    Device::cpu().backend().for_each_task(std::ssize(open), Index{1} << 17, [&](Index i) {
      const Box box(normal.model(), bounds_of(first + i), false);
      if (const auto exact = log_probability_by_quadrature(box)) {
        results[first + i] = {{std::exp(*exact), 0}, *exact};
        return;
      }
      const Tilting tilting(box);
      open[i] = {{}, &results[first + i], box.rank(), tilting.log_weight, Unseen(box)};
      box.write_plan(tilting.tilts, tilting.log_weight, open[i].plan);
    });
    std::erase_if(open, [](const Integral& each) { return each.result == nullptr; });
    if (!open.empty()) integrate(std::move(open), options, normal.device());
  }
  return results;
}

Probability probability(const Normal<double>& normal, VectorView<const double> lower, VectorView<const double> upper,
                        ProbabilityOptions options) {
  return probabilities(normal, lower.as_column().transposed(), upper.as_column().transposed(), options)[0];
}

}  // namespace mvnsim
