#include "mvnsim/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/runtime/arguments.hpp"
#include "host/runtime/workspace.hpp"
#include "host/studies/replicates.hpp"
#include "host/studies/sample_program.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {
namespace {

constexpr Index max_statistic_count = 1024;

Program statistics_program(const ParentModel& parent, Index n) {
  SampleProgram program(parent, n);
  program.output(0, program.sample_mean());
  program.output(1, program.sample_covariance(), Form::symmetric);
  return std::move(program).finish();
}

/// From the moments of rows that MarkFinite has marked.
Expectation summarise(const Moments& marked) {
  const Index last = marked.mean.size() - 1;
  const auto all = static_cast<double>(marked.n);
  const double kept = std::round(marked.mean[last] * all);
  Expectation result{{}, marked.n - static_cast<Index>(kept)};
  for (Index j = 0; j < last; ++j) {
    const double mean = result.failed == 0 ? marked.mean[j] : marked.mean[j] * all / kept;
    // A row's value less the mean times its mark is its deviation if it was kept, and otherwise zero.
    const double variance = marked.cov(j, j) - mean * (2 * marked.cov(j, last) - mean * marked.cov(last, last));
    result.values.push_back(
        {mean, kept > 1 ? std::sqrt(std::max(variance, 0.0) * (all - 1) / (kept - 1) / kept) : NAN});
  }
  return result;
}

}  // namespace

template <class Real>
void sample_statistics(const Parent<Real>& parent, Index n, MatrixView<Real> means, MatrixView<Real> covariances,
                       Position where, Stream stream) {
  const Index p = parent.dim();
  require_output("the array of means", means, p, parent.device());
  if (covariances.rows() != means.rows() || covariances.cols() != p * p) {
    throw InvalidArgument(
        fmt::format("the array of covariances is {} by {}, but needs a row of {} for each of {} means",
                    covariances.rows(), covariances.cols(), p * p, means.rows()));
  }
  require_output("the array of covariances", covariances, p * p, parent.device());
  require_samples(n, means.rows(), where);
  if (means.rows() == 0) return;
  const Replicates replicates(parent.resident(), n, statistics_program(*parent.resident().model, n));
  replicates.for_each_piece(where, means.rows(), stream, [&](const Replicates::Piece& piece) {
    const Index end = piece.first + piece.count;
    piece.run(means.rows(piece.first, end), covariances.rows(piece.first, end));
  });
  parent.device().synchronize(stream);
}

template <class Real>
SampleStatistics<Real> sample_statistics(const Parent<Real>& parent, Index n, Index replicates, Position where) {
  require_samples(n, replicates, where);
  const Index p = parent.dim();
  SampleStatistics<Real> result{{replicates, p, parent.device()}, {replicates, p * p, parent.device()}};
  sample_statistics(parent, n, result.means.view(), result.covariances.view(), where);
  return result;
}

template <class Real>
Expectation expect_statistic(const Parent<Real>& parent, Index n, Index replicates, Position where,
                             const Statistic& statistic) {
  require_samples(n, replicates, where);
  if (statistic.count < 1 || statistic.count > max_statistic_count || !statistic.compute) {
    throw InvalidArgument(fmt::format("a statistic needs a function, and from 1 to {} numbers", max_statistic_count));
  }
  const Device device = parent.device();
  const Index p = parent.dim();
  const Replicates source(parent.resident(), n, statistics_program(*parent.resident().model, n), p + p * p);
  Matrix<double> values(std::min(replicates, source.batch(statistic.count + 1)), statistic.count + 1, device);
  MomentAccumulator<double> accumulator(values.cols(), device);
  for (Index done = 0; done < replicates; done += values.rows()) {
    const MatrixView<double> batch = values.rows(0, std::min(values.rows(), replicates - done));
    source.for_each_piece({where.seed, where.first + done}, batch.rows(), {}, [&](const Replicates::Piece& piece) {
      const Workspace given(piece.count, p + p * p, device, piece.stream);
      const MatrixView<double> rows = batch.rows(piece.first, piece.first + piece.count);
      piece.run(given.view().cols(0, p), given.view().cols(p, p + p * p));
      statistic.compute(given.view(), rows.cols(0, statistic.count), piece.stream);
      device.backend().template kernels<double>().map(MarkFinite{rows}, piece.stream);
    });
    accumulator.add(batch);
  }
  if (replicates == 0) return {std::vector(statistic.count, Estimate{NAN, NAN})};
  return summarise(accumulator.result());
}

template void sample_statistics(const Parent<float>&, Index, MatrixView<float>, MatrixView<float>, Position, Stream);
template void sample_statistics(const Parent<double>&, Index, MatrixView<double>, MatrixView<double>, Position, Stream);
template SampleStatistics<float> sample_statistics(const Parent<float>&, Index, Index, Position);
template SampleStatistics<double> sample_statistics(const Parent<double>&, Index, Index, Position);
template Expectation expect_statistic(const Parent<float>&, Index, Index, Position, const Statistic&);
template Expectation expect_statistic(const Parent<double>&, Index, Index, Position, const Statistic&);

}  // namespace mvnsim
