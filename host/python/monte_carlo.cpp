#include "host/python/monte_carlo.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/interruptible.hpp"
#include "host/python/tensor.hpp"

namespace mvnsim::python {
namespace {

using Seed = std::uint64_t;

/// The callable gets a copy of the rows, which it may keep or change, and returns a Tensor of their values.
RowFunction row_function(nb::handle callable) {
  const auto compute = [callable](MatrixView<const double> rows, MatrixView<double> out, Stream stream) {
    const nb::gil_scoped_acquire acquired;
    nb::object given;
    if (rows.device().is_cpu()) {
      given = give(to_host(rows));
    } else {
      Tensor there({static_cast<std::size_t>(rows.rows()), static_cast<std::size_t>(rows.cols())}, false,
                   rows.device());
      copy(rows, there.matrix<double>(1), stream);
      rows.device().synchronize(stream);
      given = nb::cast(std::move(there));
    }
    const nb::object values = callable(given);
    copy(nb::cast<const Tensor&>(values).matrix<const double>(0), out, stream);
    out.device().synchronize(stream);
  };
  return {compute, true};
}

template <class Source>
nb::tuple average(const Source& source, nb::handle f, Index n, double tolerance, Seed seed, const std::string& method) {
  const RowFunction function = row_function(f);
  const Average found =
      interruptibly([&] { return expect(source, function, {n, tolerance, seed, sampling_named(method)}); });
  return nb::make_tuple(found.value, found.se, found.n, found.converged);
}

nb::tuple as_tuple(const Risk& found) {
  return nb::make_tuple(found.value_at_risk.value, found.value_at_risk.se, found.expected_shortfall.value,
                        found.expected_shortfall.se);
}

template <class Source>
nb::tuple portfolio(const Source& source, const std::vector<double>& weights, double level, Index n, Seed seed) {
  return as_tuple(interruptibly([&] { return portfolio_risk(source, weights, {level, n, seed}); }));
}

}  // namespace

void define_monte_carlo(nb::module_& module) {
  nb::class_<Scenarios>(module, "Scenarios");  // NOLINT(bugprone-unused-raii)
  module.def("expect", average<Normal<double>>);
  module.def("expect", average<Scenarios>);
  module.def("portfolio_risk", portfolio<Normal<double>>);
  module.def("portfolio_risk", portfolio<StudentT<double>>);
  module.def("risk", [](const Scenarios& scenarios, nb::handle loss, double level, Index n, Seed seed) {
    const RowFunction function = row_function(loss);
    return as_tuple(interruptibly([&] { return risk(scenarios, function, {level, n, seed}); }));
  });
  module.def("probabilities", [](const Normal<double>& normal, const Tensor& lower, const Tensor& upper,
                                 double tolerance, double relative_tolerance, Index max_points, Seed seed) {
    const std::vector<Probability> found = interruptibly([&] {
      return probabilities(normal, lower.matrix<const double>(1), upper.matrix<const double>(1),
                           {tolerance, relative_tolerance, max_points, seed});
    });
    Matrix<double> table(6, std::ssize(found));
    for (Index i = 0; i < table.cols(); ++i) {
      const Probability& each = found[i];
      const double fields[] = {each.value,
                               each.se,
                               each.log_value,
                               each.relative_se,
                               static_cast<double>(each.n),
                               each.converged ? 1.0 : 0.0};
      for (Index k = 0; k < table.rows(); ++k) table(k, i) = fields[k];
    }
    return give(std::move(table));
  });
}

}  // namespace mvnsim::python
