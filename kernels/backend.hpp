// The primitives that a back end supplies. Everything statistical is written once, on these, in host/.
// Callers have validated shapes and devices, and never pass a view with no rows.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>

#include "kernels/common/any_map.hpp"
#include "kernels/common/bins.hpp"
#include "kernels/common/lane_maps.hpp"
#include "kernels/common/maps.hpp"
#include "kernels/common/partial_moments.hpp"
#include "kernels/common/program.hpp"
#include "kernels/common/quadratic_form.hpp"
#include "kernels/common/segments.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

enum class Shape { lower_triangular, dense };

/// A matrix A and a mean μ, kept on a device in the form that its kernels want. μ has one entry for each column of A.
template <class Real>
class Factor {
 public:
  virtual ~Factor() = default;

  /// Row i becomes A·z + μ, with z the standard normals of row where.first + i. A must be square.
  virtual void draws(MatrixView<Real> out, Position where, Stream stream) const = 0;

  /// Reports q = ‖A·(x - μ)‖² for each row x.
  virtual void quadratic_form(MatrixView<const Real> points, const FormOutput<Real>& out, Stream stream) const = 0;
};

/// The affine map x ↦ A·(x - centre) + offset, for a dense A of any shape.
template <class Real>
class Transform {
 public:
  virtual ~Transform() = default;

  virtual void apply(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const = 0;
};

/// A program, kept on a device in the form that its kernels want.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual void run(const ProgramRun& run, Stream stream) const = 0;
  /// Runs of a multiple of this many items waste nothing.
  [[nodiscard]] virtual Index granule() const = 0;
};

/// The primitives that exist in each precision.
template <class Real>
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// Rounds contiguous host data to Real. A triangular matrix has zeros above its diagonal.
  [[nodiscard]] virtual std::unique_ptr<Factor<Real>> make_factor(MatrixView<const double> matrix, Shape shape,
                                                                  VectorView<const double> mean) const = 0;

  /// Rounds host data to Real. An empty vector stands for zero.
  [[nodiscard]] virtual std::unique_ptr<Transform<Real>> make_transform(MatrixView<const double> matrix,
                                                                        VectorView<const double> centre,
                                                                        VectorView<const double> offset) const = 0;

  /// The program computes in Real. Only one in float64 may have a Cholesky step.
  [[nodiscard]] virtual std::unique_ptr<Executable> compile(const Program& program) const = 0;

  /// The moments of blocks of Backend::moment_block_rows() rows, merged along a MergeTree. Waits for the result.
  [[nodiscard]] virtual PartialMoments moments(MatrixView<const Real> rows, Stream stream) const = 0;

  /// Calls the functor once for each index below its count().
  virtual void map(const AnyMap<Real>& functor, Stream stream) const = 0;
};

/// `rows` runs of `row_bytes`, each a pitch after the last.
struct PitchedCopy {
  void* to;
  std::size_t to_pitch;
  const void* from;
  std::size_t from_pitch;
  std::size_t row_bytes;
  std::size_t rows;
};

/// Work that does one thing alone as fast as the device can, on its default stream.
class Probes {
 public:
  /// Memory is contiguous, and a multiple of this many values.
  static constexpr Index granule = 1024;

  virtual ~Probes() = default;
  virtual void write(VectorView<double> memory) const = 0;
  virtual void read(VectorView<const double> memory) const = 0;
  /// Both return their number of floating-point operations.
  [[nodiscard]] virtual double multiply_float32() const = 0;
  [[nodiscard]] virtual double multiply_float64() const = 0;
};

enum class Memory { device, pinned_host };

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual bool is_cpu() const = 0;

  /// Aligned to 64 bytes or more. Throws OutOfMemory.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Memory memory) const = 0;
  /// Work that is still queued may go on using the memory.
  virtual void release(void* data, Memory memory) const noexcept = 0;
  /// For the work queued on one stream until it is released. Neither call waits.
  [[nodiscard]] virtual void* allocate_scratch(std::size_t bytes, Stream stream) const = 0;
  virtual void release_scratch(void* data, Stream stream) const noexcept = 0;
  /// Either side may be host memory.
  virtual void copy(const PitchedCopy& copy, Stream stream) const = 0;

  [[nodiscard]] virtual Stream create_stream() const = 0;
  /// Waits for the stream first.
  virtual void destroy_stream(Stream stream) const noexcept = 0;
  virtual void synchronize(Stream stream) const = 0;

  /// Replaces a finite symmetric matrix, contiguous in host memory, by its lower Cholesky factor, with zeros above.
  /// Returns false, leaving the matrix unspecified, at a pivot that is not positive.
  [[nodiscard]] virtual bool cholesky(MatrixView<double> matrix) const = 0;
  /// Replaces a lower triangular matrix with a nonzero diagonal, contiguous in host memory, by its inverse.
  virtual void invert_lower(MatrixView<double> matrix) const = 0;
  /// Writes the ascending eigenvalues of a symmetric matrix whose largest entry is near 1, and replaces its rows by the
  /// eigenvectors or, without those, by anything. Both are contiguous in host memory.
  virtual void eigen(MatrixView<double> matrix, VectorView<double> values, bool with_vectors) const = 0;

  /// Runs the functor on the places [begin, end), which are numbered row by row.
  virtual void map_lanes(const AnyLaneMap& functor, Index begin, Index end, Stream stream) const = 0;

  /// Writes Segments::rows rows of variates for each segment, to contiguous memory.
  virtual void variates(const Law& law, const Segments& segments, MatrixView<double> out, Stream stream) const = 0;
  /// Writes a contiguous record for each segment: the sums of its columns, then those of their products as in
  /// scatter_index().
  virtual void sums(const Observations& observations, const Segments& segments, double* records,
                    Stream stream) const = 0;
  /// Adds to `counts`, in host memory, which has the bins of each histogram and its NaN in turn. Waits for the result.
  virtual void count(MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts,
                     Stream stream) const = 0;

  /// Calls run(task) for each task: on the CPU's threads, where the primitives that it calls then stay on their thread,
  /// or for a card in turn. `work` is a task's rough number of multiply-adds.
  virtual void for_each_task(Index tasks, Index work, const std::function<void(Index)>& run) const = 0;
  /// How many tasks can run at once.
  [[nodiscard]] virtual int workers() const = 0;
  /// The memory that a task should fill between two primitives.
  [[nodiscard]] virtual Index task_bytes() const = 0;

  [[nodiscard]] virtual std::unique_ptr<Probes> make_probes() const = 0;
  /// As device_seconds().
  [[nodiscard]] virtual double time(const std::function<void()>& work) const = 0;

  /// The size of a chunk in a streamed job: large enough to fill the device, and on a CPU small enough for its cache.
  [[nodiscard]] virtual Index chunk_bytes() const = 0;
  /// A power of two. It fixes the order of summation, so changing it changes the last bits of results.
  [[nodiscard]] virtual Index moment_block_rows(Index dim) const = 0;

  template <class Real>
  [[nodiscard]] const Kernels<Real>& kernels() const {
    if constexpr (std::is_same_v<Real, float>) {
      return float_kernels();
    } else {
      return double_kernels();
    }
  }

 private:
  [[nodiscard]] virtual const Kernels<float>& float_kernels() const = 0;
  [[nodiscard]] virtual const Kernels<double>& double_kernels() const = 0;
};

/// What the CUDA module exports, under the name `mvnsim_cuda_module`.
struct CudaModule {
  /// Raise it with any change to this file, to the types in it, or to kernels/common.
  static constexpr int current_interface = 6;

  int interface;
  /// Positive; throws DeviceUnavailable with the reason if there is no card.
  int (*device_count)();
  std::unique_ptr<Backend> (*open)(int ordinal);
};

}  // namespace mvnsim
