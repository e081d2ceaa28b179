#include "kernels/cuda/executable.hpp"

#include <algorithm>
#include <vector>

#include "kernels/common/layout.hpp"
#include "kernels/cuda/gemm.hpp"
#include "kernels/cuda/program_kernels.hpp"

namespace mvnsim::cuda {
namespace {

template <class T>
DeviceArray<T> upload(const Card& card, const std::vector<T>& values) {
  return values.empty() ? DeviceArray<T>() : card.upload(values.data(), std::ssize(values));
}

struct OwnedTable {
  OwnedTable(const Card& card, const std::vector<int>& cells)
      : memory(upload(card, cells)), table{memory.get(), static_cast<int>(cells.size())} {}

  DeviceArray<int> memory;
  CellTable table;
};

template <class Real>
class OnCard : public Executable {
 protected:
  OnCard(const Card& card, const Layout<Real>& layout)
      : card_(card),
        cells_(layout.cells),
        constants_(upload(card, layout.constants)),
        input_(card, layout.input),
        outputs_{{card, layout.outputs[0]}, {card, layout.outputs[1]}} {}

  const Card& card_;
  int cells_;
  DeviceArray<Real> constants_;
  OwnedTable input_;
  OwnedTable outputs_[Program::max_outputs];
};

template <class Real>
Index warp_bytes(int cells) {
  return Index{cells} * SmallItems<Real>::pitch * Index{sizeof(Real)};
}

template <class Real>
class Fused final : public OnCard<Real> {
 public:
  Fused(const Card& card, const Layout<Real>& layout, int warps)
      : OnCard<Real>(card, layout),
        steps_(upload(card, layout.steps)),
        step_count_(static_cast<int>(layout.steps.size())),
        warps_(warps) {}

  void run(const ProgramRun& run, Stream stream) const override {
    const CurrentCard current = this->card_.select();
    const SmallItems<Real> kernel{this->cells_,
                                  steps_.get(),
                                  step_count_,
                                  this->constants_.get(),
                                  this->input_.table,
                                  {this->outputs_[0].table, this->outputs_[1].table},
                                  run};
    const int threads = warps_ * warp_size;
    launch(this->card_, kernel, {ceil_div(run.items, threads), threads, warps_ * warp_bytes<Real>(this->cells_)},
           stream);
  }

  [[nodiscard]] Index granule() const override { return warp_size; }

 private:
  DeviceArray<Step> steps_;
  int step_count_;
  int warps_;
};

/// The libraries choose their kernels by shape and batch size, so they always get a whole tile of items.
/// They are column-major: to them each of our matrices is its transpose.
template <class Real>
class Batched final : public OnCard<Real> {
 public:
  Batched(const Card& card, const Layout<Real>& layout)
      : OnCard<Real>(card, layout),
        steps_(layout.steps),
        tile_items_(static_cast<int>(std::min(floor_power_of_two(card.multiprocessors() * tuning::batch_bytes_per_sm /
                                                                 (layout.cells * Index{sizeof(Real)})),
                                              tuning::max_batch_items))) {}

  void run(const ProgramRun& run, Stream stream) const override {
    const Card& card = this->card_;
    const CurrentCard current = card.select();
    const Index size = Index{tile_items_} * this->cells_;
    const auto memory = card.scratch<Real>(size, stream);
    // The libraries also read the unused items, and may read the padding.
    check(cudaMemsetAsync(memory.get(), 0, size * sizeof(Real), native(stream)), "clearing a workspace");
    const ItemTile<Real> whole{memory.get(), this->cells_, tile_items_};
    for (Index first = 0; first < run.items; first += tile_items_) {
      const ItemTile<Real> used{whole.data, whole.cells, static_cast<int>(smaller(tile_items_, run.items - first))};
      move(run.input, first, this->input_.table, used, stream);
      for (const Step& step : steps_) {
        const bool by_library = is_cubic(step.operation);
        if (step.operation == Operation::cholesky || step.operation == Operation::invert) {
          solve(step, whole, stream);
        } else if (by_library) {
          multiply(step, whole, stream);
        }
        if (by_library && !step.out.lower) continue;
        const auto warps =
            static_cast<int>(ceil_div(std::max(step.out.rows, step.a.rows), tuning::batch_rows_per_warp));
        launch(card,
               LargeStep<Real>{
                   step, used, this->constants_.get(), {run.where.seed, run.where.first + first}, warps, by_library},
               {ceil_div(Index{used.count} * warps * warp_size, tuning::plain_threads), tuning::plain_threads}, stream);
      }
      for (int i = 0; i < Program::max_outputs; ++i) move(run.outputs[i], first, this->outputs_[i].table, used, stream);
    }
  }

  [[nodiscard]] Index granule() const override { return tile_items_; }

 private:
  template <class Void>
  void move(const Records<Void>& records, Index first, CellTable table, const ItemTile<Real>& tile,
            Stream stream) const {
    if (table.size > 0) launch_map(this->card_, MoveRecords<Real, Void>{records, first, table, tile}, stream);
  }

  /// By panels of rows, each of which stops at the diagonal.
  void multiply(const Step& step, const ItemTile<Real>& tile, Stream stream) const {
    const auto strided = [&](const Operand& a, int row) {
      return Strided<const Real>{(a.constant ? this->constants_.get() : tile.data) + a.row(row), a.pitch,
                                 a.constant ? 0 : tile.cells};
    };
    const auto cublas = this->card_.cublas(stream);
    const int panel = step.a.lower || step.out.lower ? static_cast<int>(tuning::gemm_panel_outputs) : step.out.rows;
    for (int top = 0; top < step.out.rows; top += panel) {
      const int bottom = std::min(top + panel, step.out.rows);
      check(gemm_batched(cublas.handle, step.operation == Operation::product_rows ? CUBLAS_OP_T : CUBLAS_OP_N,
                         step.out.length(bottom - 1), bottom - top, step.a.length(bottom - 1), strided(step.b, 0),
                         strided(step.a, top), {tile.data + step.out.row(top), step.out.pitch, tile.cells}, tile.count),
            "multiplying a batch of matrices");
    }
  }

  void solve(const Step& step, const ItemTile<Real>& tile, Stream stream) const {
    const Card& card = this->card_;
    const auto pointers = card.scratch<Real*>(2 * tile.count, stream);
    launch_map(card, PrepareSolve<Real>{step, tile, pointers.get()}, stream);
    if (step.operation == Operation::invert) {
      check(solve_upper_batched(card.cublas(stream).handle, step.out.rows, pointers.get() + tile.count, step.a.pitch,
                                pointers.get(), step.out.pitch, tile.count),
            "inverting a batch of factors");
    } else if constexpr (sizeof(Real) == 8) {
      const auto info = card.scratch<int>(tile.count, stream);
      check(cudaMemsetAsync(info.get(), 0, tile.count * sizeof(int), native(stream)), "clearing a workspace");
      check(cusolverDnDpotrfBatched(card.cusolver(stream).handle, CUBLAS_FILL_MODE_UPPER, step.out.rows, pointers.get(),
                                    step.out.pitch, info.get(), tile.count),
            "factoring a batch of matrices");
      launch_map(card, MarkUnfactored{pointers.get(), info.get(), tile.count}, stream);
    } else {
      throw Error("a program in float32 cannot have a Cholesky step");
    }
  }

  std::vector<Step> steps_;
  int tile_items_;
};

}  // namespace

template <class Real>
std::unique_ptr<Executable> compile(const Card& card, const Program& program, bool may_fuse) {
  const auto room = static_cast<Index>(card.properties().sharedMemPerBlockOptin);
  const auto fits = [&](const Operand& a) { return a.constant || Index{a.rows} * a.cols < room / warp_size; };
  if (may_fuse && std::ranges::all_of(program.operands, fits)) {
    const Layout<Real> packed = lay_out<Real>(program, 0);
    const Index warps = room / warp_bytes<Real>(packed.cells);
    if (warps >= tuning::small_items_min_warps) {
      // Where only a few warps fit, they are one block, so that no shared memory is left over.
      const Index block = warps <= tuning::small_items_max_warps ? warps : tuning::small_items_min_warps;
      return std::make_unique<Fused<Real>>(card, packed, static_cast<int>(block));
    }
  }
  if (sizeof(Real) == 4) refuse_forced_tf32();
  card.start_libraries();
  return std::make_unique<Batched<Real>>(card, lay_out<Real>(program, 8));
}

template std::unique_ptr<Executable> compile<float>(const Card&, const Program&, bool);
template std::unique_ptr<Executable> compile<double>(const Card&, const Program&, bool);

}  // namespace mvnsim::cuda
