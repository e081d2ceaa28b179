// The distributions and studies of mvnsim._core, in each precision.
#pragma once

#include <nanobind/nanobind.h>

namespace mvnsim::python {

void define_distributions(nanobind::module_& module);

}  // namespace mvnsim::python
