#include "host/python/analysis.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/fields.hpp"

namespace mvnsim::python {
namespace {

using Numbers = std::vector<double>;

template <class Work>
nb::dict result_of(Work work) {
  return to_dict(interruptibly(work));
}

template <class Real>
void define_algebra(nb::module_& module) {
  using Self = Normal<Real>;
  module.def("marginal", [](const Self& normal, const Variables& variables) {
    return interruptibly([&] { return marginal(normal, variables); });
  });
  module.def("affine", [](const Self& normal, const Tensor& matrix, const Numbers& offset) {
    return interruptibly([&] { return affine(normal, matrix.matrix<const double>(1), offset); });
  });
  module.def("kl", [](const Self& p, const Self& q) { return interruptibly([&] { return kl_divergence(p, q); }); });
  module.def("ellipsoid", [](const Self& normal, double coverage) {
    return result_of([&] { return ellipsoid(normal, coverage); });
  });
  module.def("pca", [](const Self& normal, bool correlation, Index keep, const Labels& labels) {
    return result_of([&] { return pca(normal, {correlation, keep}, labels); });
  });
  module.def("independence", [](const Self& normal, const Variables& first, const Variables& second) {
    return result_of([&] { return independence(normal, first, second); });
  });

  using Given = Conditional<Real>;
  nb::class_<Given>(module, sizeof(Real) == 4 ? "Conditional32" : "Conditional64")
      .def_prop_ro("others", &Given::others)
      .def_prop_ro("coefficients", [](const Given& self) { return give(to_host(self.coefficients())); })
      .def_prop_ro("intercepts", [](const Given& self) { return give(to_host(self.intercepts().as_column())); })
      .def_prop_ro("cov", [](const Given& self) { return give(to_host(self.covariance())); })
      .def("at", [](const Given& self, const Numbers& values,
                    double epsilon) { return interruptibly([&] { return self.at(values, epsilon); }); })
      .def("means", [](const Given& self, const Tensor& values, const Tensor& out, double epsilon) {
        interruptibly([&] { self.means(values.matrix<const Real>(1), out.matrix<Real>(1), epsilon); });
      });
  module.def("conditional", [](const Self& normal, const Variables& given, const Labels& labels) {
    return interruptibly([&] { return Given(normal, given, labels); });
  });
}

void define_methods(nb::module_& module) {
  nb::class_<Data>(module, "Data")
      .def_static(
          "create",
          [](const Tensor& rows, Device device, Labels labels) {
            Data data = rows.is_float32() ? Data(rows.matrix<const float>(1)) : Data(rows.matrix<const double>(1));
            data.device = device;
            data.labels = std::move(labels);
            return data;
          },
          nb::keep_alive<0, 1>())
      .def("fit", [](const Data& data) { return result_of([&] { return fit(data); }); })
      .def("hotelling", [](const Data& data, const Numbers& mean,
                           double alpha) { return result_of([&] { return hotelling(data, mean, alpha); }); })
      .def("pca", [](const Data& data, bool correlation,
                     Index keep) { return result_of([&] { return pca(data, {correlation, keep}); }); })
      .def("independence",
           [](const Data& data, const Variables& first, const Variables& second) {
             return result_of([&] { return independence(data, first, second); });
           })
      .def("normality",
           [](const Data& data, std::uint64_t seed, Index replicates) {
             return result_of(
                 [&] { return normality(data, {seed, replicates < 0 ? std::nullopt : std::optional(replicates)}); });
           })
      .def("qq_correlation", [](const Data& data) { return interruptibly([&] { return qq_correlation(data); }); })
      .def(
          "outliers",
          [](const Data& data, std::optional<double> alpha) {
            Outliers found = interruptibly([&] { return outliers(data, alpha); });
            const nb::object rows = nb::cast(found.rows);
            nb::dict items = to_dict(std::move(found));
            items["rows"] = rows;
            return items;
          },
          nb::arg().none())
      .def("box_cox", [](const Data& data, bool joint) { return result_of([&] { return box_cox(data, joint); }); });

  module.def("scores", [](const Tensor& components, const Tensor& centre, const Tensor& scale, const Tensor& rows,
                          const Tensor& out, Device device) {
    PrincipalComponents axes;
    axes.components = to_host(components.matrix<const double>(1));
    axes.mean = to_host(centre.vector<const double>());
    axes.scale = to_host(scale.vector<const double>());
    interruptibly([&] {
      rows.is_float32() ? axes.scores(rows.matrix<const float>(1), out.matrix<float>(1), device)
                        : axes.scores(rows.matrix<const double>(1), out.matrix<double>(1), device);
    });
  });
  module.def("repair", [](const Tensor& matrix, double min_eigenvalue, double epsilon, Device device) {
    return result_of(
        [&] { return nearest_covariance(matrix.matrix<const double>(1), {min_eigenvalue, epsilon, device}); });
  });

  nb::class_<Transformation>(module, "Transformation")
      .def_static("named", [](const std::string& name) { return Transformation::named(name); })
      .def_static("box_cox",
                  [](const Numbers& lambdas, const Numbers& scales) {
                    return Transformation{Transformation::Kind::box_cox, lambdas, scales};
                  })
      .def("apply",
           [](const Transformation& self, const Tensor& rows, const Tensor& out, const Labels& labels) {
             interruptibly([&] { self.apply(rows.matrix<const double>(1), out.matrix<double>(1), labels); });
           })
      .def("invert", [](const Transformation& self, const Tensor& rows, const Tensor& out) {
        return interruptibly([&] { return self.invert(rows.matrix<const double>(1), out.matrix<double>(1)); });
      });
}

}  // namespace

void define_analysis(nb::module_& module) {
  define_algebra<float>(module);
  define_algebra<double>(module);
  define_methods(module);
  module.attr("model_format") = results::model_format;
  module.attr("model_format_version") = results::model_format_version;
}

}  // namespace mvnsim::python
