// The values of a user's function on rows that exist only a tile at a time.
#pragma once

#include <functional>

#include "host/runtime/tiles.hpp"
#include "mvnsim/expect.hpp"

namespace mvnsim {

struct RowSource {
  Index dim;
  Device device;
  /// Writes the rows from `first` on. Ranges are cut only at multiples of `granule` from their start.
  std::function<void(MatrixView<double> rows, Index first)> make;
  Index granule = 1;
};

inline RowSource draws_of(const Scenarios& scenarios, std::uint64_t seed) {
  // Tiles of wide rows must still be tall enough to share each pass over a dense factor.
  return {scenarios.dim, scenarios.device,
          [&scenarios, seed](MatrixView<double> rows, Index first) {
            scenarios.draw(rows, {seed, static_cast<std::uint64_t>(first)});
          },
          scenarios.dim <= max_dim ? 64 : 1};
}

/// Hands over the values of rows [begin, end) in order, in chunks on the device. With no function, the rows have one
/// column, and are their own values.
inline void for_each_value(const RowSource& source, const RowFunction& f, Index begin, Index end,
                           const std::function<void(MatrixView<const double> values, Index first)>& use) {
  const Device device = source.device;
  const Index width = f.on_callers_thread ? source.dim : 1;
  const Index step =
      round_up(floor_power_of_two(device.backend().chunk_bytes() / (width * Index{sizeof(double)})), source.granule);
  const Workspace values(std::min(step, end - begin), 1, device, {});
  for (Index start = begin; start < end; start += step) {
    cpu::poll_interrupt();
    const auto tile = [&](Index first, Index count) {
      const MatrixView<double> out = values.view().rows(first, first + count);
      if (!f.compute) return source.make(out, start + first);
      const Workspace rows(count, source.dim, device, {});
      source.make(rows.view(), start + first);
      f.compute(rows.view(), out, {});
    };
    const Index count = std::min(step, end - start);
    f.on_callers_thread ? tile(0, count) : for_each_tile(device, count, source.dim + 1, tile, source.granule);
    use(values.view().rows(0, count), start);
  }
}

}  // namespace mvnsim
