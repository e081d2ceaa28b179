#include "kernels/cuda/samples.hpp"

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

template <class Kernel>
void launch_sums(const Card& card, const Kernel& kernel, Stream stream) {
  launch(card, kernel,
         {ceil_div(kernel.tasks(), Kernel::max_threads / warp_size), Kernel::max_threads,
          Kernel::shared_values * Index{sizeof(double)}},
         stream);
}

}  // namespace

void variates(const Card& card, const Law& law, const Segments& segments, MatrixView<double> out, Stream stream) {
  launch_map(card, StoreVariates{law, segments, out}, stream);
}

void sums(const Card& card, const Observations& observations, const Segments& segments, double* records,
          bool tensor_cores, Stream stream) {
  if (observations.dim <= SegmentSums<2>::width) {
    launch_sums(card, SegmentSums<2>{observations, segments, records, tensor_cores}, stream);
  } else {
    launch_sums(card, SegmentSums<4>{observations, segments, records, tensor_cores}, stream);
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
