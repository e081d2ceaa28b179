// Gives each operand of a program its cells, reusing those that no later step reads.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/common/program.hpp"

namespace mvnsim {

template <class Real>
struct Layout {
  int cells = 0;  ///< Of one item.
  std::vector<Step> steps;
  std::vector<Real> constants;
  /// The cell of each value of a record.
  std::vector<int> input;
  std::vector<int> outputs[Program::max_outputs];
};

namespace layout_detail {

/// The last step that needs each operand.
inline std::vector<Index> last_uses(const Program& program) {
  std::vector<Index> last(program.operands.size(), -1);
  for (Index s = 0; s < std::ssize(program.steps); ++s) {
    const Step& step = program.steps[s];
    for (const Operand& operand : {step.out, step.a, step.b, step.c}) {
      if (operand.exists()) last[operand.id] = s;
    }
  }
  for (const auto& fields : program.outputs) {
    for (const Field& field : fields) last[field.operand.id] = std::ssize(program.steps);
  }
  return last;
}

/// Puts the operand in the first gap among `live`, which is in the order of offsets, and adds it there.
inline void place(Operand& operand, std::vector<Operand>& live) {
  operand.offset = 0;
  auto next = live.begin();
  for (; next != live.end() && operand.offset + operand.cells() > next->offset; ++next) {
    operand.offset = next->offset + next->cells();
  }
  live.insert(next, operand);
}

inline std::vector<int> cells_of(const std::vector<Field>& fields, const std::vector<Operand>& placed) {
  std::vector<int> cells;
  for (const Field& field : fields) {
    const Operand& a = placed[field.operand.id];
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < a.length(i); ++j) cells.push_back(a.row(i) + j);
      for (int j = a.length(i); j < a.cols && field.form != Form::stored; ++j) {
        cells.push_back(field.form == Form::symmetric ? a.row(j) + i : a.row(0) + 1);
      }
    }
  }
  return cells;
}

}  // namespace layout_detail

/// With `row_multiple` zero, triangles are packed. Otherwise all rows of an operand have one length, a multiple of it.
template <class Real>
Layout<Real> lay_out(const Program& program, int row_multiple) {
  Layout<Real> layout;
  std::vector<Operand> placed = program.operands;
  for (Operand& a : placed) {
    a.growth = a.lower && row_multiple == 0 ? 2 : 0;
    a.pitch = a.growth > 0 ? 2 : static_cast<int>(round_up(a.cols, std::max(row_multiple, 2)));
    a.offset = -1;
    if (!a.constant) continue;
    a.offset = static_cast<int>(layout.constants.size());
    layout.constants.resize(a.offset + a.cells());
    const double* value = program.constants[a.id].data();
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < a.length(i); ++j) layout.constants[a.row(i) + j] = static_cast<Real>(*value++);
    }
  }

  const std::vector<Index> last = layout_detail::last_uses(program);
  std::vector<Operand> live;
  const auto resolve = [&](Operand& operand) {
    if (!operand.exists()) return;
    Operand& known = placed[operand.id];
    if (known.offset < 0) {
      layout_detail::place(known, live);
      layout.cells = std::max(layout.cells, known.offset + known.cells());
    }
    operand = known;
  };
  for (Field field : program.input) resolve(field.operand);
  for (Step step : program.steps) {
    std::erase_if(live, [&](const Operand& a) { return last[a.id] < std::ssize(layout.steps); });
    for (Operand* operand : {&step.out, &step.a, &step.b, &step.c}) resolve(*operand);
    layout.steps.push_back(step);
  }
  layout.input = layout_detail::cells_of(program.input, placed);
  for (int i = 0; i < Program::max_outputs; ++i)
    layout.outputs[i] = layout_detail::cells_of(program.outputs[i], placed);
  return layout;
}

}  // namespace mvnsim
