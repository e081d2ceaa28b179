// What every function of the C interface does on the way in and out.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <variant>

#include "kernels/backend.hpp"
#include "mvnsim/mvnsim.h"
#include "mvnsim/mvnsim.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the C header's
struct mvnsim_normal {
  std::variant<mvnsim::Normal<double>, mvnsim::Normal<float>> value;
};

struct mvnsim_wishart {
  std::variant<mvnsim::WishartFamily<double>, mvnsim::WishartFamily<float>> value;
};
// NOLINTEND(readability-identifier-naming)

namespace mvnsim::c {

/// Keeps the message of the exception that is being handled, and returns its status.
mvnsim_status current_failure() noexcept;

template <class Work>
mvnsim_status guarded(Work work) noexcept {
  try {
    work();
    return MVNSIM_OK;
  } catch (...) {
    return current_failure();
  }
}

template <class T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) throw InvalidArgument(fmt::format("{} is a null pointer", what));
  return *pointer;
}

template <class Real, class Handle>
const auto& typed(const Handle* handle) {
  const auto* const value = std::get_if<sizeof(Real) == 8 ? 0 : 1>(&required(handle, "the handle").value);
  if (value != nullptr) return *value;
  throw InvalidArgument(sizeof(Real) == 8 ? "the handle is of MVNSIM_FLOAT32, and needs the function that ends in _f32"
                                          : "the handle is of MVNSIM_FLOAT64, and needs the function without _f32");
}

/// The caller's arrays of one call, which all have `rows` rows.
class Arrays {
 public:
  Arrays(Device device, Index rows, const mvnsim_stream* on_card) : device_(device), rows_(rows), on_card_(on_card) {
    if (rows < 0) throw InvalidArgument(fmt::format("the count is negative ({})", rows));
    if (on_card != nullptr && device.is_cpu()) {
      throw InvalidArgument("on_card says that the arrays are on a card, but the handle is on the CPU");
    }
  }

  template <class T>
  MatrixView<T> view(T* data, Index cols, const char* what) const {
    if (rows_ > 0) required(data, what);
    if (rows_ > std::numeric_limits<Index>::max() / 8 / cols) {
      throw InvalidArgument(fmt::format("{} cannot have {} rows of {} values", what, rows_, cols));
    }
    return {data, rows_, cols, on_card_ != nullptr ? device_ : Device::cpu()};
  }

  /// Calls work(first row, stream, the views on the device). Host memory passes through a card a chunk at a time:
  /// const views on the way in, and the others on the way out.
  template <class Work, class... T>
  void run(Work work, MatrixView<T>... views) const {
    if (on_card_ != nullptr || device_.is_cpu()) {
      return work(0, Stream{on_card_ != nullptr ? on_card_->cuda_stream : nullptr}, views...);
    }
    const Index row_bytes = ((views.cols() * Index{sizeof(T)}) + ...);
    const Index step = std::clamp<Index>(floor_power_of_two(device_.backend().chunk_bytes() / row_bytes), 1,
                                         std::max<Index>(rows_, 1));
    [&](Matrix<std::remove_const_t<T>>... chunks) {
      Index first = 0;
      do {
        const Index count = std::min(step, rows_ - first);
        (upload(views.rows(first, first + count), chunks.rows(0, count)), ...);
        work(first, Stream{}, MatrixView<T>(chunks.rows(0, count))...);
        (download(chunks.rows(0, count), views.rows(first, first + count)), ...);
        device_.synchronize();
        first += count;
      } while (first < rows_);
    }({step, views.cols(), device_}...);
  }

 private:
  template <class T, class Real>
  static void upload(MatrixView<T> from, MatrixView<Real> to) {
    if constexpr (std::is_const_v<T>) copy<Real>(from, to);
  }
  template <class Real, class T>
  static void download(MatrixView<Real> from, MatrixView<T> to) {
    if constexpr (!std::is_const_v<T>) copy<Real>(from, to);
  }

  Device device_;
  Index rows_;
  const mvnsim_stream* on_card_;
};

}  // namespace mvnsim::c
