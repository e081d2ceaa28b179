#include "host/distributions/normal_model.hpp"
#include "host/integration/function_values.hpp"
#include "host/integration/sobol.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {
namespace {

/// A standard error from fewer values is too often far too small to stop on.
constexpr Index least_values_to_stop = 4096;

void require_options(const RowFunction& f, const ExpectOptions& options) {
  if (!f.compute) throw InvalidArgument("there is no function to average");
  if (options.n < 4 || options.n > Index{1} << 62)
    throw InvalidArgument(fmt::format("n must be from 4 to 2^62, not {}", options.n));
  if (!(options.tolerance >= 0)) throw InvalidArgument(fmt::format("the tolerance cannot be {}", options.tolerance));
}

/// Values that are all the same may only have missed a rare event, so they must number 3/tolerance.
Average conclude(Estimate estimate, Index n, const ExpectOptions& options, bool varies = true) {
  if (!std::isfinite(estimate.value) || !std::isfinite(estimate.se)) {
    throw InvalidArgument(
        fmt::format("the function gave nan, an infinity or too large a number within its first {} values", n));
  }
  return {estimate, n,
          options.tolerance == 0 ||
              (3 * estimate.se <= options.tolerance && (varies || static_cast<double>(n) * options.tolerance >= 3))};
}

/// Each `group` of consecutive values is independent of the others.
Average average_groups(const RowSource& source, const RowFunction& f, const ExpectOptions& options, Index group) {
  const Index most = round_up(options.n, group);
  MomentAccumulator<double> sums(group, source.device);
  Index end = options.tolerance > 0 ? std::min(least_values_to_stop, most) : most;
  for (Index begin = 0;;) {
    for_each_value(source, f, begin, end, [&](MatrixView<const double> values, Index /*first*/) {
      sums.add({values.data(), values.rows() / group, group, source.device});
    });
    const Moments found = sums.result();
    const auto cov = as_eigen(found.cov.view());
    const double se = std::sqrt(std::max(cov.mean(), 0.0) / static_cast<double>(found.n));
    const Average result = conclude({as_eigen(found.mean.view()).mean(), se}, end, options, cov(0, 0) > 0);
    if (result.converged || end == most) return result;
    const double growth = std::clamp(1.1 * std::pow(3 * se / options.tolerance, 2), 1.25, 4.0);
    begin = end;
    end = round_up(static_cast<Index>(std::min(growth * static_cast<double>(end), static_cast<double>(most))), group);
  }
}

Average average_mirrored(const Normal<double>& normal, const RowFunction& f, const ExpectOptions& options) {
  const Index p = normal.dim();
  const Eigen::VectorXd doubled = 2 * as_eigen(normal.mean());
  const Vector<double> twice_mean = to_device(view_of(doubled), normal.device());
  const auto make = [&](MatrixView<double> rows, Index first) {
    const MatrixView<double> pairs(rows.data(), rows.rows() / 2, 2 * p, rows.device());
    normal.sample(pairs.cols(0, p), {options.seed, static_cast<std::uint64_t>(first / 2)});
    adjust_rows<double, double>({pairs.cols(0, p), pairs.cols(p, 2 * p), -1, nullptr, twice_mean.data()}, {});
  };
  return average_groups({p, normal.device(), make, 128}, f, options, 2);
}

/// The sequence's first coordinates are its most even, so they get the principal axes of the correlations.
RowMajor principal_factor(const NormalModel& model) {
  const EigenSystem system = symmetric_eigen(
      gram((as_eigen(model.inverse_sd.view()).asDiagonal() * as_eigen(model.factor.view())).transpose()));
  return product_rows(as_eigen(model.factor.view()),
                      system.vectors.colwise().reverse().topRows(std::max<Index>(model.rank, 1)));
}

Average average_sobol(const Normal<double>& normal, const RowFunction& f, const ExpectOptions& options) {
  if (normal.dim() > Sobol::most_dim || options.n > Sobol::most_points) {
    throw InvalidArgument(fmt::format("Sobol sampling takes up to {} dimensions and 2^36 points, not {} and {}",
                                      Sobol::most_dim, normal.dim(), options.n));
  }
  const Device device = normal.device();
  const RowMajor factor = principal_factor(normal.model());
  const auto transform = device.backend().kernels<double>().make_transform(view_of(factor), {}, normal.mean());
  const Sobol sobol(factor.cols(), options.seed, device);
  Sobol::Sums sums{};
  for (Sobol::Round round;; round = round.next()) {
    const auto make = [&](MatrixView<double> rows, Index first) {
      std::vector<PointBlock> blocks(rows.rows() / PointBlock::size);
      for (Index i = 0; i < std::ssize(blocks); ++i) blocks[i] = round.block(first / PointBlock::size + i);
      const Items<PointBlock> there(std::ssize(blocks), device, {});
      const Lines normals(factor.cols(), std::ssize(blocks), device);
      there.upload(blocks);
      sobol.fill(there.data(), std::ssize(blocks), normals, true);
      transform->apply(normals.view().cols(0, rows.rows()).transposed(), rows, {});
    };
    const auto add = [&](MatrixView<const double> values, Index first) {
      std::vector<double> parts(values.rows() / PointBlock::size);
      const Items<double> there(std::ssize(parts), device, {});
      sum_rows({SumRows::Of::values, {values.data(), std::ssize(parts), PointBlock::size, device}, there.data()}, {});
      there.download(parts);
      for (Index i = 0; i < std::ssize(parts); ++i)
        sums[round.block(first / PointBlock::size + i).scrambling] += parts[i];
    };
    for_each_value({normal.dim(), device, make, PointBlock::size}, f, 0, round.blocks() * PointBlock::size, add);
    const Estimate estimate = sums.estimate(round.points_after());
    const Average result = conclude(estimate, round.points_after(), options, estimate.se > 0);
    if (result.n >= options.n || (options.tolerance > 0 && result.converged)) return result;
  }
}

}  // namespace

Sampling sampling_named(std::string_view name) {
  if (name == "plain") return Sampling::plain;
  if (name == "antithetic") return Sampling::antithetic;
  if (name == "sobol") return Sampling::sobol;
  throw InvalidArgument(fmt::format("the method must be plain, antithetic or sobol, not '{}'", name));
}

Average expect(const Scenarios& scenarios, const RowFunction& f, ExpectOptions options) {
  require_options(f, options);
  if (options.sampling != Sampling::plain)
    throw InvalidArgument("only a normal with a dense covariance has more than plain sampling");
  return average_groups(draws_of(scenarios, options.seed), f, options, 1);
}

Average expect(const Normal<double>& normal, const RowFunction& f, ExpectOptions options) {
  if (options.sampling == Sampling::plain) return expect(Scenarios(normal), f, options);
  require_options(f, options);
  return (options.sampling == Sampling::sobol ? average_sobol : average_mirrored)(normal, f, options);
}

}  // namespace mvnsim
