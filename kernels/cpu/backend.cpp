#include "kernels/cpu/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <variant>

#include "kernels/common/integration_maps.hpp"
#include "kernels/common/row_maps.hpp"
#include "kernels/cpu/cholesky.hpp"
#include "kernels/cpu/eigen.hpp"
#include "kernels/cpu/executable.hpp"
#include "kernels/cpu/factor.hpp"
#include "kernels/cpu/histograms.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/probes.hpp"
#include "mvnsim/merge_tree.hpp"

namespace mvnsim::cpu {
namespace {

Index block_rows_for(Index dim) {
  return std::max(floor_power_of_two(tuning::moment_block_values / dim), tuning::moment_block_min_rows);
}

template <class Real>
class CpuKernels final : public Kernels<Real> {
 public:
  CpuKernels(const TileKernels<Real>& tiles, const MapKernels<AnyMap<Real>>& maps, Index unit_rows)
      : tiles_(tiles), maps_(maps), unit_rows_(unit_rows) {}

  [[nodiscard]] std::unique_ptr<Factor<Real>> make_factor(MatrixView<const double> matrix, Shape shape,
                                                          VectorView<const double> mean) const override {
    return std::make_unique<PanelFactor<Real>>(tiles_, matrix, shape, mean);
  }

  [[nodiscard]] std::unique_ptr<Transform<Real>> make_transform(MatrixView<const double> matrix,
                                                                VectorView<const double> centre,
                                                                VectorView<const double> offset) const override {
    return std::make_unique<PanelTransform<Real>>(tiles_, matrix, centre, offset);
  }

  [[nodiscard]] std::unique_ptr<Executable> compile(const Program& program) const override {
    return cpu::compile(tiles_, unit_rows_, program);
  }

  [[nodiscard]] PartialMoments moments(MatrixView<const Real> rows, Stream /*stream*/) const override {
    const Index p = rows.cols();
    const Index block_rows = block_rows_for(p);
    const Index blocks = ceil_div(rows.rows(), block_rows);
    const Index work = block_rows * (triangle_index(p, 0) + 2 * tuning::work_per_value_read * p);
    const int threads = threads_for(blocks, work);
    // A round is short enough for an interrupt, and long enough for the threads to stay busy.
    const Index round = threads * ceil_div(16 * tuning::work_per_task, work);

    MergeTree<PartialMoments> all;
    std::vector<MergeTree<PartialMoments>> trees(threads);
    for (Index start = 0; start < blocks; start += round) {
      const Index count = std::min(round, blocks - start);
      cpu::for_each_task(threads, threads, [&](Index task) {
        MergeTree<PartialMoments> tree;
        const Range share = Range{start, start + count}.part(task, threads);
        for (Index index = share.begin; index < share.end; ++index) {
          const Index first = index * block_rows;
          const auto block = rows.rows(first, std::min(first + block_rows, rows.rows()));
          PartialMoments result(p, block.rows());
          tiles_.block_moments(block, result.record.data(), scratch_for<double>(moment_scratch(p, unit_rows_)));
          tree.insert({index, 1, std::move(result)});
        }
        trees[task] = std::move(tree);
      });
      for (auto& tree : trees) all.merge(std::move(tree));
    }
    return std::move(all).total();
  }

  void map(const AnyMap<Real>& any, Stream /*stream*/) const override {
    std::visit(
        [&]<class Functor>(Passed<Functor> passed) {
          const Functor& functor = *passed.functor;
          const MapKernel<Functor>& kernel = maps_;
          for_each_range(functor.count(), 1, functor.cost() * tuning::work_per_normal,
                         [&](Index begin, Index end) { kernel.run(functor, begin, end); });
        },
        any);
  }

 private:
  const TileKernels<Real>& tiles_;
  const MapKernels<AnyMap<Real>>& maps_;
  Index unit_rows_;
};

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const InstructionSet& isa, const std::string& name)
      : isa_(isa),
        info_{"cpu", name, isa.name, std::to_string(omp_get_num_procs()) + " logical cores",
              static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))},
        for_float_(isa.for_float, isa.lanes->float_maps, isa.unit_rows),
        for_double_(isa.for_double, isa.lanes->double_maps, isa.unit_rows) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] bool is_cpu() const override { return true; }

  [[nodiscard]] void* allocate(std::size_t bytes, Memory /*memory*/) const override { return cpu::allocate(bytes); }
  void release(void* data, Memory /*memory*/) const noexcept override { Free()(data); }
  [[nodiscard]] void* allocate_scratch(std::size_t bytes, Stream /*stream*/) const override {
    return cpu::allocate(bytes);
  }
  void release_scratch(void* data, Stream /*stream*/) const noexcept override { Free()(data); }
  void copy(const PitchedCopy& copy, Stream /*stream*/) const override {
    for (std::size_t row = 0; row < copy.rows; ++row) {
      std::memcpy(static_cast<char*>(copy.to) + row * copy.to_pitch,
                  static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
    }
  }

  [[nodiscard]] Stream create_stream() const override { return {}; }
  void destroy_stream(Stream /*stream*/) const noexcept override {}
  void synchronize(Stream /*stream*/) const override {}

  [[nodiscard]] bool cholesky(MatrixView<double> matrix) const override { return cpu::cholesky(isa_, matrix); }
  void invert_lower(MatrixView<double> matrix) const override { cpu::invert_lower(isa_, matrix); }
  void eigen(MatrixView<double> matrix, VectorView<double> values, bool with_vectors) const override {
    cpu::eigen(*isa_.lanes, matrix, values, with_vectors);
  }

  void map_lanes(const AnyLaneMap& any, Index first, Index last, Stream /*stream*/) const override {
    std::visit(
        [&]<class Functor>(Passed<Functor> passed) {
          const Functor& functor = *passed.functor;
          const LaneMapKernel<Functor>& kernel = isa_.lanes->maps;
          const Index width = functor.width();
          for_each_range(last - first, isa_.lanes->strip_width, functor.cost(), [&](Index begin, Index end) {
            begin += first;
            end += first;
            for (Index row = begin / width; row * width < end; ++row) {
              kernel.run(functor, row, larger(begin - row * width, 0), smaller(end - row * width, width));
            }
          });
        },
        any);
  }

  void variates(const Law& law, const Segments& segments, MatrixView<double> out, Stream /*stream*/) const override {
    const auto dim = static_cast<int>(out.cols());
    for_each_range(
        segments.count, isa_.unit_rows, segments.rows * dim * tuning::work_per_normal, [&](Index begin, Index end) {
          isa_.variates(law, segments.slice(begin, end), out.rows(begin * segments.rows, end * segments.rows),
                        scratch_for<double>(sample_scratch(dim, isa_.unit_rows)));
        });
  }

  void sums(const Observations& observations, const Segments& segments, double* records,
            Stream /*stream*/) const override {
    const int dim = observations.dim;
    for_each_range(segments.count, dim <= tuning::small_sample_dim ? isa_.unit_rows : 1,
                   segments.rows * dim * (tuning::work_per_normal + dim / 2), [&](Index begin, Index end) {
                     isa_.sums(observations.after(begin * segments.rows), segments.slice(begin, end),
                               records + begin * moment_record_size(dim),
                               scratch_for<double>(sample_scratch(dim, isa_.unit_rows)));
                   });
  }

  void count(MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts,
             Stream /*stream*/) const override {
    cpu::count(table, histograms, counts);
  }

  void for_each_task(Index tasks, Index work, const std::function<void(Index)>& run) const override {
    cpu::for_each_task(tasks, threads_for(tasks, work), run);
  }
  [[nodiscard]] int workers() const override { return omp_in_parallel() != 0 ? 1 : max_threads(); }
  [[nodiscard]] Index task_bytes() const override { return tuning::task_bytes; }

  [[nodiscard]] std::unique_ptr<Probes> make_probes() const override { return std::make_unique<CpuProbes>(isa_); }
  [[nodiscard]] double time(const std::function<void()>& work) const override {
    const double start = omp_get_wtime();
    work();
    return omp_get_wtime() - start;
  }

  [[nodiscard]] Index chunk_bytes() const override {
    return std::min(tuning::chunk_bytes_per_thread * max_threads(), tuning::max_chunk_bytes);
  }
  [[nodiscard]] Index moment_block_rows(Index dim) const override { return block_rows_for(dim); }

 private:
  [[nodiscard]] const Kernels<float>& float_kernels() const override { return for_float_; }
  [[nodiscard]] const Kernels<double>& double_kernels() const override { return for_double_; }

  const InstructionSet& isa_;
  DeviceInfo info_;
  CpuKernels<float> for_float_;
  CpuKernels<double> for_double_;
};

std::vector<const InstructionSet*> supported_instruction_sets() {
  std::vector<const InstructionSet*> sets;
#if defined(__x86_64__)
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  if (has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd")) {
    sets.push_back(&avx512::instruction_set);
  }
  if (has_avx2) sets.push_back(&avx2::instruction_set);
#elif defined(__aarch64__)
  sets.push_back(&neon::instruction_set);
#endif
  sets.push_back(&scalar::instruction_set);
  if (const char* const widest = std::getenv("MVNSIM_CPU_KERNELS")) {
    const auto named = std::ranges::find(sets, std::string_view(widest), &InstructionSet::name);
    if (named != sets.end()) sets.erase(sets.begin(), named);
  }
  return sets;
}

}  // namespace

const std::vector<const Backend*>& backends() {
  // Never destroyed, so that the caller's static arrays can outlive everything else.
  static const auto* const all = [] {
    auto* list = new std::vector<const Backend*>;
    const std::string name = processor_name();
    for (const InstructionSet* isa : supported_instruction_sets()) list->push_back(new CpuBackend(*isa, name));
    return list;
  }();
  return *all;
}

}  // namespace mvnsim::cpu
