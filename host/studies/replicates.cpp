// A replicate's segments add up along a binary tree within each span, and the spans add up in turn. Neither depends on
// how the replicates are cut into pieces, so neither do the results.
#include "host/studies/replicates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/runtime/arguments.hpp"
#include "host/runtime/workspace.hpp"
#include "kernels/cpu/interrupt.hpp"

namespace mvnsim {
namespace {

/// It fixes the order of summation. At p = 8 a span is 16,384 segments, or four waves of an H100's warps.
constexpr Index span_bytes = Index{8} << 20;
/// A variate costs about as much as this many multiply-adds.
constexpr double variate_work = 32;
/// The widest CPU vectors sum this many segments at once.
constexpr Index lanes = 48;

Index saturated(double work) { return static_cast<Index>(std::clamp(work, 1.0, 1e15)); }

}  // namespace

void require_samples(Index n, Index replicates, Position where) {
  if (n < 1 || n > max_sample_size) {
    throw InvalidArgument(fmt::format("a sample must have from 1 to 10^12 observations, not {}", n));
  }
  if (replicates < 0) throw InvalidArgument(fmt::format("the number of replicates is negative ({})", replicates));
  require_rows_in_stream(replicates, where);
}

double sums_rounding(Index n, Index p) {
  return 32 * static_cast<double>((segment_rows(n) + p + 16) * p) * std::numeric_limits<double>::epsilon();
}

double replicate_work(const ParentModel& parent, Index n) {
  const auto k = static_cast<double>(parent.sources);
  const double rows = parent.kind == ParentModel::Kind::exact_normal ? k / 2 : static_cast<double>(n);
  return rows * k * (variate_work + k / 2) + (k + 8) * (k + 8) * static_cast<double>(parent.moments->dim());
}

void Replicates::Piece::run(Records<void> out, Records<void> second_out) const {
  executable.run({count, where, sums, {out, second_out}}, stream);
}

Replicates::Replicates(const ParentOnDevice& parent, Index n, const Program& program, Index extra_values)
    : parent_(parent),
      backend_(parent.device.backend()),
      executable_(backend_.kernels<double>().compile(program)),
      n_(n),
      segments_(parent.model->kind == ParentModel::Kind::exact_normal ? 0 : ceil_div(n, segment_rows(n))),
      record_size_(moment_record_size(parent.model->sources)),
      span_(std::clamp<Index>(segments_, 1, floor_power_of_two(span_bytes / (record_size_ * Index{sizeof(double)})))),
      spare_records_(parent.model->is_stored() ? 3
                     : segments_ > span_       ? 2
                                               : 0),
      extra_values_(extra_values) {}

Index Replicates::batch(Index values) const {
  // A device's chunk grows with its speed: 1024 multiply-adds for each byte of it take a CPU a tenth of a second.
  const double work = 4096 * static_cast<double>(backend_.chunk_bytes());
  const Index by_work = saturated(work / replicate_work(*parent_.model, n_));
  const Index by_memory = backend_.chunk_bytes() / (values * Index{sizeof(double)});
  return floor_power_of_two(std::min(by_memory, std::max<Index>(by_work, 2 * backend_.workers() / span_)));
}

Index Replicates::piece_replicates(Index count) const {
  const Index granule = executable_->granule();
  const Index fitting =
      4 * backend_.task_bytes() / (((span_ + spare_records_) * record_size_ + extra_values_) * Index{sizeof(double)});
  // Whole granules are worth four times the memory.
  Index piece = fitting < granule ? std::max<Index>(fitting, 1) : std::max<Index>(fitting / 4 / granule, 1) * granule;
  const Index workers = backend_.workers();
  if (workers == 1 || segments_ > span_) return piece;
  // With too few pieces to share out, the primitives share out their segments.
  if (count < 2 * workers * std::min(piece, granule)) return count;
  return std::min(piece, round_up(ceil_div(count, 8 * workers), granule));
}

void Replicates::for_each_piece(Position where, Index count, Stream stream,
                                const std::function<void(const Piece&)>& use) const {
  const Index step = piece_replicates(count);
  const Index work = saturated(static_cast<double>(step) * replicate_work(*parent_.model, n_));
  const auto run = [&](Index task) {
    cpu::poll_interrupt();
    const Index first = task * step;
    Piece piece{first, std::min(step, count - first), *executable_, {where.seed, where.first + first}, {}, stream};
    if (segments_ == 0) return use(piece);
    const Workspace memory(piece.count * (span_ + spare_records_), record_size_, parent_.device, stream);
    piece.sums = sum(piece.where, piece.count, memory.view(), stream);
    use(piece);
  };
  if (segments_ <= span_) return backend_.for_each_task(ceil_div(count, step), work, run);
  // A whole span keeps every thread busy. Taking such samples in turn saves memory, and lets the caller interrupt them.
  backend_.for_each_task(1, work, [&](Index /*task*/) {
    for (Index task = 0; task < ceil_div(count, step); ++task) run(task);
  });
}

MatrixView<double> Replicates::sum(Position where, Index count, MatrixView<double> memory, Stream stream) const {
  // Each replicate's sum so far is followed by that of its latest span, and in the end by its first row.
  const MatrixView<double> pairs = memory.rows(count * span_, count * (span_ + std::min<Index>(spare_records_, 2)));
  const auto every = [&](MatrixView<double> rows, Index step, Index from = 0) {
    return MatrixView<double>(rows.data() + from * record_size_, count, record_size_, {step * record_size_, 1},
                              parent_.device);
  };
  MatrixView<double> origins;
  if (parent_.model->is_stored()) {
    // The sums of a sample of one start with that row.
    origins = memory.rows(count * (span_ + 2), memory.rows()).cols(0, parent_.model->sources);
    sum_segments({where, 1, 1, 0, 1, 0, count}, origins.data(), {}, stream);
  }
  for (Index first = 0; first < segments_; first += span_) {
    const Index span = std::min(span_, segments_ - first);
    const MatrixView<double> records = memory.rows(0, count * span);
    sum_segments({where, n_, segment_rows(n_), first, span, 0, records.rows()}, records.data(), origins, stream);
    for (Index stride = 1; stride < span; stride *= 2) add_rows(records, span, stride, stream);
    if (spare_records_ == 0) return every(records, span);
    copy<double>(every(records, span), every(pairs, 2, first > 0 ? 1 : 0), stream);
    if (first > 0) add_rows(pairs, 2, 1, stream);
    cpu::poll_interrupt();
  }
  if (origins.rows() > 0) copy<double>(origins, every(pairs, 2, 1).cols(0, origins.cols()), stream);
  return every(pairs, 2);
}

void Replicates::sum_segments(const Segments& segments, double* records, MatrixView<const double> origins,
                              Stream stream) const {
  Index step = segments.count;
  if (const Index values = parent_.stored_values(); values > 0) {
    const Index segment_bytes = segments.rows * values * Index{sizeof(double)};
    const Index least = std::clamp<Index>(span_bytes / segment_bytes, 1, std::min(executable_->granule(), lanes));
    step = std::max<Index>(backend_.task_bytes() / segment_bytes / least, 1) * least;
  }
  const Index work = saturated(static_cast<double>(step) * replicate_work(*parent_.model, segments.rows));
  backend_.for_each_task(ceil_div(segments.count, step), work, [&](Index task) {
    const Segments some = segments.slice(task * step, std::min((task + 1) * step, segments.count));
    parent_.observe(some, stream, [&](Observations observations) {
      observations.stored.origins = origins.data();
      observations.stored.origins_apart = origins.strides().row;
      backend_.sums(observations, some, records + task * step * record_size_, stream);
    });
  });
}

void Replicates::add_rows(MatrixView<double> rows, Index span, Index stride, Stream stream) const {
  backend_.kernels<double>().map(AddRows{rows, span, stride, backend_.is_cpu() ? 1 : record_size_}, stream);
}

}  // namespace mvnsim
