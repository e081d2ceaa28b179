// mvnsim._core: the library as it is, on Tensors. The package's Python modules check and convert the arguments.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "host/python/analysis.hpp"
#include "host/python/distributions.hpp"
#include "host/python/interruptible.hpp"
#include "host/python/monte_carlo.hpp"
#include "host/python/tensor.hpp"

namespace mvnsim::python {
namespace {

void define_errors(nb::module_& module) {
  const nb::exception<Error> base(module, "Error", PyExc_RuntimeError);
  const nb::exception<DeviceUnavailable> unavailable(module, "DeviceUnavailable", base);
  const nb::exception<DeviceError> failed(module, "DeviceError", base);
  const nb::exception<CheckFailed> wrong(module, "CheckFailed", base);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const NotPositiveSemidefinite& error) {
      PyErr_SetString(PyExc_ValueError,
                      (std::string(error.what()) + "; mvnsim.repair(cov).cov is the nearest valid one").c_str());
    } catch (const InvalidArgument& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const OutOfMemory& error) {
      PyErr_SetString(PyExc_MemoryError, error.what());
    }
  });
}

void define_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device")
      .def_static("parse", [](std::string_view text) { return interruptibly([&] { return Device::parse(text); }); })
      .def_prop_ro("id", [](const Device& device) { return device.info().id; })
      .def_prop_ro("is_cpu", &Device::is_cpu)
      .def("shares_memory_with", &Device::shares_memory_with)
      .def("synchronize", [](const Device& device, std::uintptr_t stream) {
        interruptibly([&] { device.synchronize(stream_of(stream)); });
      });
  module.def("devices", [] { return interruptibly([] { return Device::survey().devices; }); });
}

}  // namespace
}  // namespace mvnsim::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  // Objects that live until the interpreter ends are not leaks.
  nanobind::set_leak_warnings(false);
  mvnsim::python::define_errors(module);
  mvnsim::python::define_devices(module);
  mvnsim::python::define_tensors(module);
  mvnsim::python::define_distributions(module);
  mvnsim::python::define_analysis(module);
  mvnsim::python::define_monte_carlo(module);
  module.attr("version") = mvnsim::version();
  module.attr("stream_version") = mvnsim::stream_version;
  module.def("set_num_threads", mvnsim::set_num_threads);
  module.def("num_threads", mvnsim::num_threads);
}
