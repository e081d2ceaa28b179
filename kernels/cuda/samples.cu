#include "kernels/cuda/samples.hpp"

#include <algorithm>
#include <vector>

#include "kernels/cuda/sample_kernels.hpp"

namespace mvnsim::cuda {
namespace {

/// Each block counts in shared memory first. The atomics are on integers, so their order does not matter.
struct Histogram {
  static constexpr int max_threads = tuning::plain_threads;

  MatrixView<const double> table;
  Bins bins;
  unsigned long long* counts;

  MVNSIM_DEVICE void operator()() const {
    unsigned* const near = shared_memory<unsigned>();
    for (int bin = thread_index(); bin <= bins.count; bin += max_threads) near[bin] = 0;
    sync_block();
    const Index step = Index{grid_size()} * max_threads;
    for (Index i = Index{block_index()} * max_threads + thread_index(); i < table.rows(); i += step) {
      atomic_add(near + bins.of(table(i, bins.column)), 1U);
    }
    sync_block();
    for (int bin = thread_index(); bin <= bins.count; bin += max_threads) {
      if (near[bin] > 0) atomic_add<unsigned long long>(counts + bin, near[bin]);
    }
  }
};

struct SumsCall {
  const Card& card;
  Observations observations;
  Segments segments;
  double* records;
  bool tensor_cores;
  Stream stream;

  template <int Blocks, class Source>
  void launch_as() const {
    using Kernel = SegmentSums<Blocks, Source>;
    const Kernel kernel{observations, segments, records, tensor_cores};
    launch(card, kernel,
           {ceil_div(kernel.tasks(), Kernel::max_threads / warp_size), Kernel::max_threads,
            Kernel::shared_values * Index{sizeof(double)}},
           stream);
  }

  template <bool Float32, Family... Families>
  void launch_for_law() const {
    ((observations.law.family == Families ? launch_as<2, KnownLaw<Families, Float32>>() : void()), ...);
  }

  void run() const {
    const bool stored = AnySource::is_stored(observations);
    if (observations.dim > 2 * block_edge)
      return stored && tensor_cores ? launch_as<4, KnownStored>() : launch_as<4, AnySource>();
    if (!tensor_cores) return launch_as<2, AnySource>();
    if (stored) return launch_as<2, KnownStored>();
    if (observations.law.float32)
      return launch_for_law<true, Family::normal, Family::uniform, Family::exponential, Family::bernoulli>();
    launch_for_law<false, Family::normal, Family::uniform, Family::exponential, Family::bernoulli, Family::lognormal,
                   Family::pareto, Family::student>();
  }
};

}  // namespace

void variates(const Card& card, const Law& law, const Segments& segments, MatrixView<double> out, Stream stream) {
  launch_map(card, StoreVariates{law, segments, out}, stream);
}

void sums(const Card& card, const Observations& observations, const Segments& segments, double* records,
          bool tensor_cores, Stream stream) {
  const int dim = observations.dim;
  if (dim <= tuning::sums_generated_max_dim || AnySource::is_stored(observations)) {
    return SumsCall{card, observations, segments, records, tensor_cores, stream}.run();
  }
  const Index fitting =
      card.multiprocessors() * tuning::batch_bytes_per_sm / (segments.rows * dim * Index{sizeof(double)});
  const Index step = std::clamp<Index>(fitting, 1, segments.count);
  const auto tile = card.scratch<double>(step * segments.rows * dim, stream);
  for (Index first = 0; first < segments.count; first += step) {
    const Segments some = segments.slice(first, std::min(first + step, segments.count));
    variates(card, observations.law, some, {tile.get(), some.count * some.rows, dim}, stream);
    SumsCall{card, {dim, {}, {tile.get()}}, some, records + first * moment_record_size(dim), tensor_cores, stream}
        .run();
  }
}

void count(const Card& card, MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts,
           Stream stream) {
  const auto on_card = card.scratch<unsigned long long>(std::ssize(counts), stream);
  check(cudaMemsetAsync(on_card.get(), 0, counts.size_bytes(), native(stream)), "clearing a workspace");
  unsigned long long* next = on_card.get();
  for (const Bins& bins : histograms) {
    launch(card, Histogram{table, bins, next},
           {ceil_div(table.rows(), tuning::histogram_block_rows), Histogram::max_threads,
            (bins.count + 1) * Index{sizeof(unsigned)}},
           stream);
    next += bins.count + 1;
  }
  std::vector<Index> found(counts.size());
  Card::copy_and_wait(found.data(), on_card.get(), counts.size_bytes(), stream);
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += found[i];
}

}  // namespace mvnsim::cuda
