#include "host/python/tensor.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "host/python/interruptible.hpp"

namespace mvnsim::python {
namespace {

int ordinal_of(Device device) {
  const std::string& id = device.info().id;
  return id.starts_with("cuda:") ? std::stoi(id.substr(5)) : 0;
}

Device device_of(const nb::ndarray<nb::ro>& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Device::cpu();
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value)
    return Device::cuda(array.device_id());
  throw nb::type_error("the array is neither in host memory nor on a CUDA device");
}

template <class Real>
nb::ndarray<nb::ro> allocate(const std::vector<std::size_t>& shape, Device device) {
  Index size = 1;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size))
      throw OutOfMemory("an array of that shape is larger than any memory");
  }
  auto memory = std::make_unique<Vector<Real>>(size, device);
  Real* const data = memory->data();
  const int type = device.is_cpu() ? nb::device::cpu::value : nb::device::cuda::value;
  return {data,    shape.size(),      shape.data(), owner_of(std::move(memory)),
          nullptr, nb::dtype<Real>(), type,         ordinal_of(device)};
}

/// The first address of an array, and the one after its last.
std::pair<std::intptr_t, std::intptr_t> extent_of(const nb::ndarray<nb::ro>& array) {
  const auto item = static_cast<Index>(array.itemsize());
  auto low = reinterpret_cast<std::intptr_t>(array.data());
  auto high = low + (array.size() > 0 ? item : 0);
  for (std::size_t axis = 0; axis < array.ndim() && array.size() > 0; ++axis) {
    const Index reach = static_cast<Index>(array.shape(axis) - 1) * array.stride(axis) * item;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

template <class Real>
void copy_values(const Tensor& from, const Tensor& to, int row_axes, Stream stream) {
  const MatrixView<const Real> source = from.matrix<const Real>(row_axes);
  const MatrixView<Real> target = to.matrix<Real>(row_axes);
  interruptibly([&] {
    copy<Real>(source, target, stream);
    (to.device().is_cpu() ? from : to).device().synchronize(stream);
  });
}

}  // namespace

Tensor::Tensor(nb::handle source, bool writable) {
  if (nb::ndarray<> mutable_array; writable && nb::try_cast(source, mutable_array, false)) {
    array_ = nb::ndarray<nb::ro>(mutable_array);
  } else if (writable || !nb::try_cast(source, array_, false)) {
    throw nb::type_error(writable ? "the array cannot be written in place" : "the array cannot be read through DLPack");
  }
  if (array_.dtype() != nb::dtype<float>() && array_.dtype() != nb::dtype<double>()) {
    throw nb::type_error("an array that is used in place must hold float32 or float64");
  }
  device_ = device_of(array_);
}

Tensor::Tensor(const std::vector<std::size_t>& shape, bool float32, Device device)
    : array_(float32 ? allocate<float>(shape, device) : allocate<double>(shape, device)), device_(device) {}

bool Tensor::may_overlap(const Tensor& other) const {
  const auto [low, high] = extent_of(array_);
  const auto [other_low, other_high] = extent_of(other.array_);
  return device_.shares_memory_with(other.device_) && low < other_high && other_low < high;
}

nb::object Tensor::exporter() const {
  const std::vector<std::size_t> extents(array_.shape_ptr(), array_.shape_ptr() + array_.ndim());
  return nb::ndarray<nb::array_api>(const_cast<void*>(array_.data()), extents.size(), extents.data(),
                                    owner_of(std::make_unique<Tensor>(*this)), array_.stride_ptr(), array_.dtype(),
                                    array_.device_type(), array_.device_id())
      .cast(nb::rv_policy::reference);
}

Tensor::Axis Tensor::merged(int begin, int end) const {
  if (begin < 0) throw nb::value_error("the array has too few axes");
  Axis all{1, 1};
  for (int axis = end - 1; axis >= begin; --axis) {
    const auto size = static_cast<Index>(array_.shape(axis));
    if (all.size == 1) {
      all.stride = size > 1 ? array_.stride(axis) : 1;
    } else if (size > 1 && array_.stride(axis) != all.size * all.stride && array_.size() > 0) {
      throw nb::value_error(
          "the array's axes cannot be walked with one stride, and it is never copied silently; make it contiguous");
    }
    all.size *= size;
  }
  return all;
}

nb::object share(MatrixView<const double> values, nb::handle owner) {
  return nb::ndarray<nb::numpy, const double>(
             values.data(), {static_cast<std::size_t>(values.rows()), static_cast<std::size_t>(values.cols())}, owner)
      .cast(nb::rv_policy::reference);
}

nb::object give(Matrix<double> values) {
  const MatrixView<double> view = values.view();
  return nb::ndarray<nb::numpy, double>(view.data(),
                                        {static_cast<std::size_t>(view.rows()), static_cast<std::size_t>(view.cols())},
                                        owner_of(std::make_unique<Matrix<double>>(std::move(values))))
      .cast(nb::rv_policy::reference);
}

void define_tensors(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle, bool>())
      .def_static("empty", [](const std::vector<std::size_t>& shape, bool float32,
                              Device device) { return Tensor(shape, float32, device); })
      .def_prop_ro("shape", [](const Tensor& tensor) { return nb::tuple(nb::cast(tensor.shape())); })
      .def_prop_ro("is_float32", &Tensor::is_float32)
      .def_prop_ro("device", &Tensor::device)
      .def("may_overlap", &Tensor::may_overlap)
      .def("exporter", &Tensor::exporter)
      .def("copy_to", [](const Tensor& from, const Tensor& to, int row_axes, std::uintptr_t stream) {
        (from.is_float32() ? copy_values<float> : copy_values<double>)(from, to, row_axes, stream_of(stream));
      });
}

}  // namespace mvnsim::python
