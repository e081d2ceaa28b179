// Backend::count on the CPU.
#pragma once

#include <span>
#include <vector>

#include "kernels/common/bins.hpp"
#include "kernels/cpu/parallel.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::cpu {

/// A task has a histogram to itself, or with threads to spare, some rows of one.
inline void count(MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts) {
  const Index kinds = std::ssize(histograms);
  const int threads = threads_for(kinds * table.rows(), 2 * tuning::work_per_value_read);
  const Index pieces = smaller(ceil_div(threads, kinds), ceil_div(table.rows(), 4 * Bins::max_count));
  std::vector<Index> starts(kinds + 1);
  for (Index h = 0; h < kinds; ++h) starts[h + 1] = starts[h] + histograms[h].count + 1;
  std::vector<Index> others((pieces - 1) * starts[kinds]);

  for_each_task(kinds * pieces, threads, [&](Index task) {
    const Bins bins = histograms[task / pieces];
    const Index piece = task % pieces;
    Index* const to = (piece == 0 ? counts.data() : &others[(piece - 1) * starts[kinds]]) + starts[task / pieces];
    const auto rows = table.rows(table.rows() * piece / pieces, table.rows() * (piece + 1) / pieces);
    // Neighbouring histograms of a few bins would share a cache line.
    constexpr int few = 8;
    Index near[few] = {};
    Index* const tally = bins.count < few ? near : to;
    for (Index i = 0; i < rows.rows(); ++i) ++tally[bins.of(rows(i, bins.column))];
    for (int bin = 0; bin <= bins.count && bins.count < few; ++bin) to[bin] += near[bin];
  });
  for (Index i = 0; i < std::ssize(others); i += starts[kinds]) {
    for (Index bin = 0; bin < starts[kinds]; ++bin) counts[bin] += others[i + bin];
  }
}

}  // namespace mvnsim::cpu
