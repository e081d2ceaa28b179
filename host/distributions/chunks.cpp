#include "mvnsim/chunks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "host/runtime/arguments.hpp"
#include "kernels/backend.hpp"

namespace mvnsim {
namespace {

/// A power of two of rows is one subtree of moments, and whole tiles of cuBLAS.
Index chunk_rows(Device device, Index row_bytes, Index least, ChunkOptions options) {
  if (options.rows < 0) throw InvalidArgument(fmt::format("a chunk cannot have {} rows", options.rows));
  if (options.rows > 0) return options.rows;
  return std::max(floor_power_of_two(device.backend().chunk_bytes() / row_bytes), least);
}

template <class Real>
Index chunk_rows(const Normal<Real>& normal, ChunkOptions options) {
  return chunk_rows(normal.device(), normal.dim() * Index{sizeof(Real)},
                    normal.device().backend().moment_block_rows(normal.dim()), options);
}

/// An array on a device with its copy in pinned host memory. On the CPU the two are one.
template <class Real>
class Mirrored {
 public:
  Mirrored(Index rows, Index cols, Device device) : on_device_(rows, cols, device) {
    if (!device.is_cpu()) on_host_ = Matrix<Real>::pinned(rows, cols, device);
  }

  MatrixView<Real> on_device(Index rows) { return on_device_.rows(0, rows); }
  MatrixView<Real> on_host(Index rows) { return (is_mirrored() ? on_host_ : on_device_).rows(0, rows); }

  void upload(Index rows, Stream stream) {
    if (is_mirrored()) copy<Real>(on_host(rows), on_device(rows), stream);
  }
  void download(Index rows, Stream stream) {
    if (is_mirrored()) copy<Real>(on_device(rows), on_host(rows), stream);
  }

 private:
  [[nodiscard]] bool is_mirrored() const { return !on_device_.device().is_cpu(); }

  Matrix<Real> on_device_;
  Matrix<Real> on_host_;
};

/// The memory and the stream of one chunk in flight.
template <class Real>
struct Slot {
  Slot(Index capacity, Index value_capacity, Index dim, Device on)
      : points(capacity, dim, on), values(value_capacity, 1, on), device(on), stream(on.backend().create_stream()) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() { device.backend().destroy_stream(stream); }

  Mirrored<Real> points;
  Mirrored<Real> values;
  Device device;
  Stream stream;
  Index rows = 0;
};

/// start(slot) queues a chunk's work and returns its rows, or zero at the end. finish(slot) runs when it is done.
template <class Real, class Start, class Finish>
void run_pipeline(Device device, Index cols, Index capacity, Index value_capacity, Start start, Finish finish) {
  const std::size_t depth = device.is_cpu() ? 1 : 2;
  std::deque<Slot<Real>> slots;
  std::size_t started = 0;
  bool more = true;
  for (std::size_t finished = 0;; ++finished) {
    while (more && started < finished + depth) {
      if (started < depth) slots.emplace_back(capacity, value_capacity, cols, device);
      Slot<Real>& slot = slots[started % depth];
      slot.rows = start(slot);
      more = slot.rows > 0;
      if (more) ++started;
    }
    if (finished == started) return;
    Slot<Real>& slot = slots[finished % depth];
    device.synchronize(slot.stream);
    finish(slot);
  }
}

Position advanced(Position where, Index rows) { return {where.seed, where.first + static_cast<std::uint64_t>(rows)}; }

/// draw(out, where, stream) makes rows of `cols` values, `step` at a time.
template <class Real, class Draw>
void draw_chunks(Device device, Index cols, Index step, Index n, Position where, Draw draw,
                 const typename ChunkCallbacks<Real>::Draws& receive) {
  require_rows_in_stream(n, where);
  Index queued = 0;
  Index received = 0;
  run_pipeline<Real>(
      device, cols, std::min(n, step), 0,
      [&](Slot<Real>& slot) {
        // Chunks end at multiples of their size in the stream, as cuBLAS's tiles do.
        const Index rows = std::min(step - static_cast<Index>(advanced(where, queued).first % step), n - queued);
        draw(slot.points.on_device(rows), advanced(where, queued), slot.stream);
        slot.points.download(rows, slot.stream);
        queued += rows;
        return rows;
      },
      [&](Slot<Real>& slot) {
        receive(slot.points.on_host(slot.rows), advanced(where, received));
        received += slot.rows;
      });
}

}  // namespace

template <class Real>
void sample_chunks(const Normal<Real>& normal, Index n, Position where,
                   const typename ChunkCallbacks<Real>::Draws& receive, ChunkOptions options) {
  const auto draw = [&](MatrixView<Real> out, Position at, Stream stream) { normal.sample(out, at, stream); };
  draw_chunks<Real>(normal.device(), normal.dim(), chunk_rows(normal, options), n, where, draw, receive);
}

template <class Real>
void sample_chunks(const WishartFamily<Real>& wishart, Index n, Position where,
                   const typename ChunkCallbacks<Real>::Draws& receive, ChunkOptions options, bool as_factors) {
  const auto draw = [&](MatrixView<Real> out, Position at, Stream stream) {
    return as_factors ? wishart.sample_factors(out, at, stream) : wishart.sample(out, at, stream);
  };
  const Index cols = wishart.dim() * wishart.dim();
  const Index step = chunk_rows(wishart.device(), cols * Index{sizeof(Real)}, 1, options);
  draw_chunks<Real>(wishart.device(), cols, step, n, where, draw, receive);
}

template <class Real>
void logpdf_chunks(const Normal<Real>& normal, const typename ChunkCallbacks<Real>::Points& read,
                   const typename ChunkCallbacks<Real>::Densities& receive, ChunkOptions options) {
  const Index capacity = chunk_rows(normal, options);
  const auto as_vector = [](MatrixView<Real> column) {
    return VectorView<Real>(column.data(), column.rows(), column.device());
  };
  run_pipeline<Real>(
      normal.device(), normal.dim(), capacity, capacity,
      [&](Slot<Real>& slot) {
        const Index rows = read(slot.points.on_host(capacity));
        if (rows < 0 || rows > capacity) {
          throw InvalidArgument(fmt::format("the reader returned {} rows, with space for {}", rows, capacity));
        }
        slot.points.upload(rows, slot.stream);
        normal.logpdf(slot.points.on_device(rows), as_vector(slot.values.on_device(rows)),
                      {slot.stream, options.point_epsilon});
        slot.values.download(rows, slot.stream);
        return rows;
      },
      [&](Slot<Real>& slot) { receive(slot.points.on_host(slot.rows), as_vector(slot.values.on_host(slot.rows))); });
}

template <class Real>
void observe_chunks(const Normal<Real>& normal, Index n, Position where,
                    const typename ChunkCallbacks<Real>::Observer& observe, ChunkOptions options) {
  require_rows_in_stream(n, where);
  Matrix<Real> chunk(std::min(n, chunk_rows(normal, options)), normal.dim(), normal.device());
  for (Index done = 0; done < n;) {
    const MatrixView<Real> draws = chunk.rows(0, std::min(chunk.rows(), n - done));
    normal.sample(draws, advanced(where, done));
    observe(draws, advanced(where, done));
    done += draws.rows();
  }
}

template <class Real>
Moments sample_moments(const Normal<Real>& normal, Index n, Position where,
                       const typename ChunkCallbacks<Real>::Observer& observe, ChunkOptions options) {
  MomentAccumulator<Real> accumulator(normal.dim(), normal.device());
  const auto add = [&](MatrixView<const Real> draws, Position at) {
    accumulator.add(draws);
    if (observe) observe(draws, at);
  };
  observe_chunks(normal, n, where, add, options);
  return accumulator.result();
}

template void observe_chunks(const Normal<float>&, Index, Position, const ChunkCallbacks<float>::Observer&,
                             ChunkOptions);
template void observe_chunks(const Normal<double>&, Index, Position, const ChunkCallbacks<double>::Observer&,
                             ChunkOptions);
template void sample_chunks(const Normal<float>&, Index, Position, const ChunkCallbacks<float>::Draws&, ChunkOptions);
template void sample_chunks(const Normal<double>&, Index, Position, const ChunkCallbacks<double>::Draws&, ChunkOptions);
template void sample_chunks(const WishartFamily<float>&, Index, Position, const ChunkCallbacks<float>::Draws&,
                            ChunkOptions, bool);
template void sample_chunks(const WishartFamily<double>&, Index, Position, const ChunkCallbacks<double>::Draws&,
                            ChunkOptions, bool);
template void logpdf_chunks(const Normal<float>&, const ChunkCallbacks<float>::Points&,
                            const ChunkCallbacks<float>::Densities&, ChunkOptions);
template void logpdf_chunks(const Normal<double>&, const ChunkCallbacks<double>::Points&,
                            const ChunkCallbacks<double>::Densities&, ChunkOptions);
template Moments sample_moments(const Normal<float>&, Index, Position, const ChunkCallbacks<float>::Observer&,
                                ChunkOptions);
template Moments sample_moments(const Normal<double>&, Index, Position, const ChunkCallbacks<double>::Observer&,
                                ChunkOptions);

}  // namespace mvnsim
