// A program on small matrices, one item in each lane.
#pragma once

#include "kernels/cpu/vector/records.hpp"
#include "kernels/cpu/vector/variates.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T>
struct SmallBatch {
  Groups<T> groups;
  const T* constants;
  Position where;

  template <class Run>
  __attribute__((noinline)) void operator()(const Run run) const {
    const SmallBatch batch = *this;
    for (int g = 0; g < batch.groups.count; ++g) {
      run(Items<GroupCells<T>>{
          batch.groups[g], {batch.constants}, {batch.where.seed, batch.where.first + g * group_rows<T>}});
    }
  }

  void make_variates(const Step& step) const {
    for (int g = 0; g < groups.count; g += unit_groups<T>) {
      Counters counters;
      for (int lane = 0; lane < unit_rows; ++lane) {
        counters.set(lane, {where.seed, where.first + g * group_rows<T> + lane, step.word}, 0);
      }
      fill_lines<T>({groups[g].data, groups.size, unit_groups<T>}, step.out, counters, where.seed, 0);
    }
    finish_lines(groups, step.out, law_of(step));
  }
};

template <class T>
void small_items(const PlainLayout<T>& layout, const ProgramRun& run, Index first, Index count, T* scratch) {
  const Groups<T> groups{scratch, layout.cells * group_rows<T>, static_cast<int>(ceil_div(count, group_rows<T>))};
  const auto move = [&](const auto& records, const typename PlainLayout<T>::Table& table) MVNSIM_LAMBDA {
    if (table.size == 0) return;
    records.visit(first, count, table.size, [&](auto rows) MVNSIM_LAMBDA { transfer(groups, rows, table.cells); });
  };

  move(run.input, layout.input);
  const SmallBatch<T> batch{groups, layout.constants, {run.where.seed, run.where.first + first}};
  for (const Step* step = layout.steps; step != layout.steps + layout.step_count; ++step) {
    if (makes_variates(step->operation)) {
      batch.make_variates(*step);
    } else {
      run_step<true>(*step, batch);
    }
  }
  for (int i = 0; i < Program::max_outputs; ++i) move(run.outputs[i], layout.outputs[i]);
}

}  // namespace mvnsim::cpu::MVNSIM_ISA
