#include "host/python/fields.hpp"

#include <nanobind/stl/string.h>

#include <array>

namespace mvnsim::python {
namespace {

/// Unlike JSON's text, this keeps infinities.
nb::object to_python(const results::Json& value) {  // NOLINT(misc-no-recursion)
  if (value.is_array()) {
    nb::list items;
    for (const results::Json& item : value) items.append(to_python(item));
    return items;
  }
  if (value.is_object()) {
    nb::dict items;
    for (const auto& [key, item] : value.items()) items[key.c_str()] = to_python(item);
    return items;
  }
  if (value.is_string()) return nb::cast(value.get<std::string>());
  if (value.is_boolean()) return nb::cast(value.get<bool>());
  if (value.is_number_float()) return nb::cast(value.get<double>());
  return value.is_null() ? nb::none() : nb::cast(value.get<Index>());
}

}  // namespace

nb::dict to_dict(const results::Fields& fields, nb::handle owner) {
  nb::dict items;
  for (const results::Field& field : fields) {
    const std::array shape{static_cast<std::size_t>(field.array.rows()), static_cast<std::size_t>(field.array.cols())};
    auto* const values = const_cast<double*>(field.array.data());
    items[field.name] =
        field.axes == 0
            ? to_python(field.value)
            : nb::ndarray<nb::numpy, double>(values, field.axes, shape.data(), owner).cast(nb::rv_policy::reference);
  }
  return items;
}

}  // namespace mvnsim::python
