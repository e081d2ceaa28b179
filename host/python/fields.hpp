// Results as dictionaries.
#pragma once

#include <memory>

#include "host/python/interruptible.hpp"
#include "host/python/tensor.hpp"
#include "host/results/fields.hpp"

namespace mvnsim::python {

/// Its arrays are NumPy's, over memory that `owner` keeps alive.
nb::dict to_dict(const results::Fields& fields, nb::handle owner);

template <class Result>
nb::dict to_dict(Result result) {
  auto held = std::make_unique<Result>(std::move(result));
  const results::Fields fields = results::fields_of(*held);
  return to_dict(fields, owner_of(std::move(held)));
}

}  // namespace mvnsim::python
