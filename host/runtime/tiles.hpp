// Work on rows in tiles: on the CPU one for each thread at a time, in its cache, and on a card large ones in turn.
#pragma once

#include <algorithm>

#include "host/runtime/workspace.hpp"
#include "kernels/backend.hpp"
#include "kernels/common/row_maps.hpp"
#include "kernels/cpu/interrupt.hpp"
#include "mvnsim/array.hpp"

namespace mvnsim {

/// Calls run(first, count). A row needs `doubles` of workspace, and a tile has a multiple of `granule` rows.
template <class Run>
void for_each_tile(Device device, Index rows, Index doubles, Run run, Index granule = 1) {
  const Backend& backend = device.backend();
  const Index step = round_up(floor_power_of_two(backend.task_bytes() / (doubles * Index{sizeof(double)})), granule);
  // Making a value costs about this many multiply-adds.
  constexpr Index work_per_value = 32;
  backend.for_each_task(ceil_div(rows, step), step * doubles * work_per_value, [&](Index task) {
    cpu::poll_interrupt();
    run(task * step, std::min(step, rows - task * step));
  });
}

template <class From, class To>
void adjust_rows(AdjustRows<From, To> functor, Stream stream) {
  const Backend& backend = functor.from.device().backend();
  functor.column_step = backend.is_cpu() ? 1 : functor.from.cols();
  backend.kernels<To>().map(functor, stream);
}

inline void add_terms(const AddTerms& functor, Index rows, Device device, Stream stream) {
  device.backend().map_lanes(functor, 0, rows * functor.dim, stream);
}

/// Sums over whole rows, where the functor alone stops at segments.
inline void sum_rows(SumRows functor, Stream stream) {
  const Device device = functor.rows.device();
  const Kernels<double>& kernels = device.backend().kernels<double>();
  if (functor.count() == 0) return;
  if (functor.segments() == 1) return kernels.map(functor, stream);
  const Workspace parts(functor.rows.rows() * functor.outputs, functor.segments(), device, stream);
  double* const out = std::exchange(functor.out, parts.view().data());
  kernels.map(functor, stream);
  sum_rows({SumRows::Of::values, parts.view(), out}, stream);
}

/// Items of any plain type on a device, for the work that is queued on one stream while this object lives.
template <class Item>
class Items {
 public:
  Items(Index count, Device device, Stream stream)
      : memory_(1, ceil_div(count * Index{sizeof(Item)}, sizeof(double)), device, stream), stream_(stream) {}

  [[nodiscard]] Item* data() const { return reinterpret_cast<Item*>(memory_.view().data()); }

  /// Both wait.
  void upload(std::span<const Item> items) const { move(data(), items.data(), items.size_bytes()); }
  void download(std::span<Item> items) const { move(items.data(), data(), items.size_bytes()); }

 private:
  void move(void* to, const void* from, std::size_t bytes) const {
    const Backend& backend = memory_.view().device().backend();
    backend.copy({to, bytes, from, bytes, bytes, 1}, stream_);
    backend.synchronize(stream_);
  }

  Workspace memory_;
  Stream stream_;
};

}  // namespace mvnsim
