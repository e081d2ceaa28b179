#include "host/inference/joint_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/check/agreement.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/dense.hpp"
#include "host/runtime/workspace.hpp"
#include "kernels/cpu/interrupt.hpp"

namespace mvnsim {
namespace {

/// The pairs grow as n², so they are cut into launches that neither Ctrl-C nor a display's watchdog waits long for:
/// about half a second of a GeForce's float64 arithmetic, but enough threads to fill most of a card.
constexpr Index launch_cost = Index{1} << 37;
constexpr Index least_launch_places = Index{1} << 15;

/// The CPU repeats the first and last place of the first sample.
void confirm(PairSums sums, MatrixView<const double> wrapped, const double* theirs, Device device) {
  const Matrix<double> near = to_host(wrapped.rows(0, 1));
  std::vector<double> ours(PairSums::lines * sums.n);
  sums.wrapped = near.data();
  sums.out = ours.data();
  for (const Index place : {Index{0}, sums.n - 1}) {
    sums.run<OneLane<double>>(0, place);
    for (Index at = place; at < std::ssize(ours); at += sums.n) {
      require_close(theirs[at], ours[at], rounding<double>(sums.n) * std::abs(ours[at]), device,
                    [] { return "a sum over pairs of rows"; });
    }
  }
}

/// A row of PairSums' lines in host memory for each row of `samples`, which are on the device.
Matrix<double> pair_sums(MatrixView<const double> samples, Index n, Index p) {
  const Device device = samples.device();
  const Index count = samples.rows();
  const Workspace wrapped(count, (p + 1) * PairSums::pitch(n), device, {});
  Matrix<double> lines(count, PairSums::lines * n, device);
  device.backend().kernels<double>().map(WrapSamples{samples.data(), wrapped.view().data(), count, n, p}, {});
  const PairSums sums{wrapped.view().data(), lines.data(), n, p, squared_bandwidth(n, p)};
  const Index step = std::max(launch_cost / sums.cost(), least_launch_places);
  for (Index first = 0; first < count * n; first += step) {
    cpu::poll_interrupt();
    device.backend().map_lanes(sums, first, std::min(first + step, count * n), {});
    device.synchronize();
  }
  if (device.is_cpu()) return lines;
  lines = to_host(lines);
  confirm(sums, wrapped.view(), lines.data(), device);
  return lines;
}

JointStatistics conclude(const double* lines, Index rows, Index dim) {
  const auto n = static_cast<double>(rows);
  const auto p = static_cast<double>(dim);
  const double bandwidth = squared_bandwidth(rows, dim);
  const double rate = -bandwidth / (2 * (1 + bandwidth));
  JointStatistics sums{};
  double to_normal = 0;
  for (Index i = 0; i < rows; ++i) {
    const double square = lines[PairSums::squares * rows + i];
    sums.skewness += 2 * lines[PairSums::cubes * rows + i] + square * square * square;
    sums.kurtosis += square * square;
    sums.excess += lines[PairSums::kernels * rows + i];
    to_normal += std::exp(rate * square);
  }
  return {
      std::max(sums.skewness / (n * n), 0.0), sums.kurtosis / n,
      2 * sums.excess / n - 2 * std::pow(1 + bandwidth, -p / 2) * to_normal + n * std::pow(1 + 2 * bandwidth, -p / 2)};
}

/// Makes a normal sample, with a row for each variable, and whitens it by its own moments.
Program null_sample_program(Index n, Index p) {
  ProgramBuilder steps;
  const Operand raw = steps.normals(p, n, random::Purpose::null_samples, LinePart::below_diagonal);
  const Operand ones = steps.constant(std::vector<double>(n, 1));
  const Operand centred =
      steps.combine(-1 / static_cast<double>(n), steps.product(steps.product_rows(raw, ones), ones), raw);
  const Operand whitener =
      steps.combine(std::sqrt(static_cast<double>(n)), steps.invert(steps.cholesky(steps.gram(centred))));
  steps.output(0, steps.product(whitener, centred));
  return std::move(steps).finish();
}

Matrix<double> null_pair_sums(const Executable& program, Index n, Index p, Position where, Index count, Device device) {
  const Workspace samples(count, p * n, device, {});
  program.run({count, where, {}, {samples.view()}}, {});
  return pair_sums(samples.view(), n, p);
}

}  // namespace

double squared_bandwidth(Index n, Index p) {
  return std::pow(static_cast<double>(2 * p + 1) * static_cast<double>(n) / 4, 2 / static_cast<double>(p + 4)) / 2;
}

JointStatistics joint_statistics(const RowMajor& whitened, Device device) {
  const Matrix<double> sample = to_device(MatrixView<const double>(whitened.data(), 1, whitened.size()), device);
  return conclude(pair_sums(sample, whitened.cols(), whitened.rows()).data(), whitened.cols(), whitened.rows());
}

// Task a takes the moments E y_a·y_b·y_c with b, c ≤ a, and weights each by the orders in which it can be written.
double skewness_by_third_moments(const RowMajor& whitened) {
  constexpr Index block = 512;
  const Index p = whitened.rows();
  const Index n = whitened.cols();
  std::vector<double> parts(p);
  Device::cpu().backend().for_each_task(p, n * p * p / 3, [&](Index task) {
    const Index a = p - 1 - task;
    RowMajor sums = RowMajor::Zero(a + 1, a + 1);
    for (Index first = 0; first < n; first += block) {
      cpu::poll_interrupt();
      const RowMajor some = whitened.block(0, first, a + 1, std::min(block, n - first));
      const RowMajor weighted = some.array().rowwise() * some.row(a).array();
      sums += a < 16 ? RowMajor(weighted.lazyProduct(some.transpose())) : product_rows(weighted, some);
    }
    parts[a] = 3 * sums.topRows(a).squaredNorm() + sums(a, a) * sums(a, a);
  });
  return std::accumulate(parts.begin(), parts.end(), 0.0) / std::pow(static_cast<double>(n), 2);
}

double null_sample_cycles(Index n, Index p) {
  const auto rows = static_cast<double>(n);
  const auto dim = static_cast<double>(p);
  return rows * (rows / 2 * (dim / 4 + 5) + dim * (dim / 2 + 12) + 80);
}

NullSamples simulate_joint_statistics(Index n, Index p, Index replicates, const std::vector<Index>& ranks,
                                      std::uint64_t seed, Device device) {
  const Backend& backend = device.backend();
  const Program program = null_sample_program(n, p);
  const auto executable = backend.kernels<double>().compile(program);
  const Index fitting = backend.task_bytes() / (3 * (p + 2) * n * Index{sizeof(double)});
  const Index step = round_up(std::max<Index>(fitting, 1), executable->granule());

  NullSamples found{std::vector<JointStatistics>(replicates),
                    RowMajor(std::min(replicates, envelope_replicates), std::ssize(ranks))};
  backend.for_each_task(
      ceil_div(replicates, step), step * static_cast<Index>(null_sample_cycles(n, p)), [&](Index task) {
        const Index first = task * step;
        Matrix<double> lines = null_pair_sums(*executable, n, p, {seed, static_cast<std::uint64_t>(first)},
                                              std::min(step, replicates - first), device);
        Device::cpu().backend().for_each_task(lines.rows(), 100 * n, [&](Index i) {
          found.statistics[first + i] = conclude(&lines(i, 0), n, p);
          if (first + i >= found.ordered.rows()) return;
          double* const squares = &lines(i, PairSums::squares * n);
          std::sort(squares, squares + n);
          for (Index k = 0; k < std::ssize(ranks); ++k) found.ordered(first + i, k) = squares[ranks[k]];
        });
      });

  if (!device.is_cpu()) {
    const auto on_cpu = Device::cpu().backend().kernels<double>().compile(program);
    const JointStatistics ours = conclude(null_pair_sums(*on_cpu, n, p, {seed, 0}, 1, Device::cpu()).data(), n, p);
    for (const auto which : {&JointStatistics::skewness, &JointStatistics::kurtosis, &JointStatistics::excess}) {
      // Whitening a sample of few more rows than columns can lose half the digits.
      require_close(found.statistics[0].*which, ours.*which, 1e-6 * (1 + std::abs(ours.*which)), device,
                    [] { return "a statistic of the first simulated sample"; });
    }
  }
  return found;
}

}  // namespace mvnsim
