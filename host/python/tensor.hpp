// Anyone's array, through DLPack or the buffer protocol, and never copied.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

#include "mvnsim/mvnsim.hpp"

namespace mvnsim::python {

namespace nb = nanobind;

class Tensor {
 public:
  /// Takes an array of float32 or float64, or a DLPack capsule of one.
  Tensor(nb::handle source, bool writable);
  /// New memory.
  Tensor(const std::vector<std::size_t>& shape, bool float32, Device device);

  [[nodiscard]] std::vector<Index> shape() const { return {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()}; }
  [[nodiscard]] bool is_float32() const { return array_.itemsize() == 4; }
  [[nodiscard]] Device device() const { return device_; }
  /// Whether the spans of memory of the two have an address in common.
  [[nodiscard]] bool may_overlap(const Tensor& other) const;
  /// An object with __dlpack__ that shares the memory.
  [[nodiscard]] nb::object exporter() const;

  /// The last `row_axes` axes make a row, and the others count the rows.
  template <class T>
  [[nodiscard]] MatrixView<T> matrix(int row_axes) const {
    if (is_float32() != (sizeof(T) == 4)) throw nb::type_error("the array has the wrong type");
    const auto split = static_cast<int>(array_.ndim()) - row_axes;
    const Axis rows = merged(0, split);
    const Axis cols = merged(split, static_cast<int>(array_.ndim()));
    return {
        static_cast<T*>(const_cast<void*>(array_.data())), rows.size, cols.size, {rows.stride, cols.stride}, device_};
  }

  template <class T>
  [[nodiscard]] VectorView<T> vector() const {
    const MatrixView<T> column = matrix<T>(0);
    return {column.data(), column.rows(), column.strides().row, device_};
  }

 private:
  struct Axis {
    Index size;
    Index stride;
  };
  [[nodiscard]] Axis merged(int begin, int end) const;

  nb::ndarray<nb::ro> array_;
  Device device_;
};

template <class T>
nb::capsule owner_of(std::unique_ptr<T> value) {
  return {value.release(), [](void* owned) noexcept { delete static_cast<T*>(owned); }};
}

/// A read-only NumPy array over host memory, which `owner` keeps alive.
nb::object share(MatrixView<const double> values, nb::handle owner);
/// A NumPy array that takes the matrix over.
nb::object give(Matrix<double> values);

void define_tensors(nb::module_& module);

}  // namespace mvnsim::python
