// The statistical methods of mvnsim._core, and the algebra of its distributions.
#pragma once

#include <nanobind/nanobind.h>

namespace mvnsim::python {

void define_analysis(nanobind::module_& module);

}  // namespace mvnsim::python
