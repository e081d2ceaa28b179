// Checks of the caller's arguments. Each throws InvalidArgument; `what` names the argument in the message.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "mvnsim/error.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

template <class T>
void require_valid(const char* what, const MatrixView<T>& view) {
  if (view.rows() < 0 || view.cols() < 0) {
    throw InvalidArgument(fmt::format("{} has the negative shape ({}, {})", what, view.rows(), view.cols()));
  }
  if (view.data() == nullptr && view.rows() > 0 && view.cols() > 0) {
    throw InvalidArgument(fmt::format("{} is a null pointer", what));
  }
  if (reinterpret_cast<std::uintptr_t>(view.data()) % alignof(T) != 0) {
    throw InvalidArgument(fmt::format("{} is not aligned to {} bytes", what, alignof(T)));
  }
}

template <class T>
void require_input(const char* what, const MatrixView<T>& view, Index cols, Device device) {
  require_valid(what, view);
  if (view.cols() != cols) {
    throw InvalidArgument(fmt::format("{} has {} columns, but the dimension is {}", what, view.cols(), cols));
  }
  if (!view.device().shares_memory_with(device)) {
    throw InvalidArgument(fmt::format("{} is on {}, but the work is on {}; to_device() copies an array", what,
                                      view.device().info().id, device.info().id));
  }
}

template <class T>
void require_output(const char* what, const MatrixView<T>& view, Index cols, Device device) {
  require_input(what, view, cols, device);
  if (view.size() == 0) return;
  const Index row = view.rows() > 1 ? std::abs(view.strides().row) : 1;
  const Index col = view.cols() > 1 ? std::abs(view.strides().col) : 1;
  const bool is_table = view.rows() > 1 && view.cols() > 1;
  if (row == 0 || col == 0 || (is_table && row / col < view.cols() && col / row < view.rows())) {
    throw InvalidArgument(fmt::format("{} has the strides ({}, {}), which make its rows and columns overlap", what,
                                      view.strides().row, view.strides().col));
  }
}

template <class Real>
void require_rows_to_rows(MatrixView<const Real> points, MatrixView<Real> out, Index dim, Device device,
                          Index width = 0) {
  require_input("the array of points", points, dim, device);
  require_output("the output", out, width > 0 ? width : dim, device);
  if (out.rows() != points.rows()) {
    throw InvalidArgument(fmt::format("the output has {} entries for {} points", out.rows(), points.rows()));
  }
}

template <class Real>
void require_rows_to_values(MatrixView<const Real> points, VectorView<Real> out, Index dim, Device device) {
  require_rows_to_rows(points, out.as_column(), dim, device, 1);
}

/// Returns the dimension, or zero for a negative one, which the checks of shapes refuse.
inline Index require_matrix_dim(Index dim) {
  if (dim <= max_matrix_dim) return dim > 0 ? dim : 0;
  throw InvalidArgument(
      fmt::format("the dimension {} is above the limit of {} for Wishart matrices and studies", dim, max_matrix_dim));
}

inline void require_probability(const char* what, double value) {
  if (!(value > 0 && value < 1)) throw InvalidArgument(fmt::format("{} must lie between 0 and 1, not {}", what, value));
}

/// For a parameter in host memory.
inline void require_finite_vector(const char* what, VectorView<const double> values, Index size) {
  require_input(what, values.as_column(), 1, Device::cpu());
  if (values.size() != size) {
    throw InvalidArgument(
        fmt::format("{} has {} value{}, but needs {}", what, values.size(), values.size() == 1 ? "" : "s", size));
  }
  for (Index i = 0; i < size; ++i) {
    if (std::isfinite(values[i])) continue;
    throw InvalidArgument(fmt::format("entry {} of {} is {} (counting from 1)", i + 1, what, values[i]));
  }
}

inline void require_rows_in_stream(Index n, Position where) {
  if (n < 0) throw InvalidArgument(fmt::format("the number of draws is negative ({})", n));
  if (n > 0 && static_cast<std::uint64_t>(n - 1) > std::numeric_limits<std::uint64_t>::max() - where.first) {
    throw InvalidArgument(
        fmt::format("{} draws from row {} pass the last row of the stream, 2^64 - 1", n, where.first));
  }
}

/// The draws of a distribution in a new array, which is allocated only for a valid count.
template <class Real, class Distribution>
Matrix<Real> new_draws(const Distribution& distribution, Index n, Position where, Stream stream = {}) {
  require_rows_in_stream(n, where);
  Matrix<Real> draws(n, distribution.dim(), distribution.device());
  distribution.sample(draws.view(), where, stream);
  return draws;
}

}  // namespace mvnsim
