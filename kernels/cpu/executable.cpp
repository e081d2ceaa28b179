#include "kernels/cpu/executable.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "kernels/common/layout.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/parallel.hpp"

namespace mvnsim::cpu {
namespace {

Index work_of(const Step& step) {
  const Index entries = Index{step.out.rows} * step.out.cols / (step.out.lower ? 2 : 1) + 1;
  if (is_cubic(step.operation)) return entries * step.a.cols / (step.a.lower ? 3 : 1) + 8;
  return (makes_variates(step.operation) ? tuning::work_per_normal : 4) * entries + Index{step.a.rows} * step.a.cols;
}

/// The two layouts give the same bits, so a call may take whichever is faster for its size.
template <class Real>
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const TileKernels<Real>& kernels, Index unit_rows, const Program& program)
      : kernels_(kernels),
        unit_rows_(unit_rows),
        row_multiple_(std::lcm(kernels.group_rows, 4)),
        large_(lay_out<Real>(program, static_cast<int>(row_multiple_))) {
    for (const Operand& a : program.operands) dim_ = std::max({dim_, a.rows, a.cols});
    if (dim_ <= tuning::small_matrix_dim) small_ = lay_out<Real>(program, 0);
    for (const Step& step : program.steps) work_ += work_of(step);
    work_ += tuning::work_per_value_read * static_cast<Index>(large_.input.size() + large_.outputs[0].size());
  }

  void run(const ProgramRun& run, Stream /*stream*/) const override {
    if (small_ && run.items * tuning::small_matrix_dim > 2 * dim_) return run_small(run);
    const int threads = max_threads();
    if (run.items < threads && threads_for(threads, work_ / threads / std::ssize(large_.steps) + 1) > run.items) {
      return run_shared(run, threads);
    }
    for_each_range(run.items, 1, work_, [&](Index begin, Index end) {
      Real* const panel = scratch_for<Real>(panel_size() + large_.cells);
      Real* const cells = panel + panel_size();
      std::fill_n(cells, large_.cells, Real{0});
      for (Index item = begin; item < end; ++item) {
        run_large(run, item, cells, [&](const auto& work) { work(Part{}, panel); });
      }
    });
  }

  [[nodiscard]] Index granule() const override { return small_ ? unit_rows_ : 1; }

 private:
  [[nodiscard]] Index panel_size() const { return unit_rows_ * round_up(dim_, row_multiple_); }

  void run_small(const ProgramRun& run) const {
    const Layout<Real>& layout = *small_;
    const auto table = [](const std::vector<int>& cells) {
      return typename PlainLayout<Real>::Table{cells.data(), static_cast<int>(cells.size())};
    };
    const PlainLayout<Real> plain{layout.cells,
                                  layout.steps.data(),
                                  static_cast<int>(layout.steps.size()),
                                  layout.constants.data(),
                                  table(layout.input),
                                  {table(layout.outputs[0]), table(layout.outputs[1])}};
    const Index unit_bytes = unit_rows_ * layout.cells * Index{sizeof(Real)};
    const Index batch = unit_rows_ * std::max<Index>(1, tuning::small_batch_bytes / unit_bytes);
    for_each_range(run.items, batch, work_, [&](Index begin, Index end) {
      Real* const scratch = scratch_for<Real>(batch * layout.cells);
      for (Index first = begin; first < end; first += batch) {
        kernels_.small_items(plain, run, first, std::min(batch, end - first), scratch);
      }
    });
  }

  /// Too few items for the threads, which therefore share each step.
  void run_shared(const ProgramRun& run, int threads) const {
    const Owned<Real> cells = make_owned<Real>(large_.cells);
    std::fill_n(cells.get(), large_.cells, Real{0});
    for (Index item = 0; item < run.items; ++item) {
      run_large(run, item, cells.get(), [&](const auto& work) {
        for_each_task(threads, threads, [&](Index part) {
          work(Part{static_cast<int>(part), threads}, scratch_for<Real>(panel_size()));
        });
      });
    }
  }

  /// share(work) calls work(part, panel) for all the parts.
  template <class Share>
  void run_large(const ProgramRun& run, Index item, Real* cells, Share share) const {
    const auto move = [&](const auto& records, const std::vector<int>& table, auto copy) {
      const Index size = std::ssize(table);
      if (size == 0) return;
      share([&](Part part, Real* /*panel*/) {
        records.visit(item, 1, size, [&](const auto record) {
          const Index end = size * (part.part + 1) / part.parts;
          for (Index e = size * part.part / part.parts; e < end; ++e) copy(record(0, e), cells[table[e]]);
        });
      });
    };
    move(run.input, large_.input, [](auto value, Real& cell) { cell = static_cast<Real>(value); });
    for (const Step& step : large_.steps) {
      share([&](Part part, Real* panel) {
        kernels_.large_step(step, cells, large_.constants.data(), {run.where.seed, run.where.first + item}, part,
                            panel);
      });
    }
    for (int i = 0; i < Program::max_outputs; ++i) {
      move(run.outputs[i], large_.outputs[i], []<class T>(T& value, Real cell) { value = static_cast<T>(cell); });
    }
  }

  const TileKernels<Real>& kernels_;
  Index unit_rows_;
  Index row_multiple_;
  Layout<Real> large_;
  std::optional<Layout<Real>> small_;
  int dim_ = 0;
  Index work_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<Executable> compile(const TileKernels<Real>& kernels, Index unit_rows, const Program& program) {
  return std::make_unique<CpuExecutable<Real>>(kernels, unit_rows, program);
}

template std::unique_ptr<Executable> compile(const TileKernels<float>&, Index, const Program&);
template std::unique_ptr<Executable> compile(const TileKernels<double>&, Index, const Program&);

}  // namespace mvnsim::cpu
