// Probabilities, expectations and risks.
#pragma once

#include <nanobind/nanobind.h>

namespace mvnsim::python {

void define_monte_carlo(nanobind::module_& module);

}  // namespace mvnsim::python
