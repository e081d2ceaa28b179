#include "host/python/distributions.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/interruptible.hpp"
#include "host/python/tensor.hpp"
#include "host/results/clt_json.hpp"

namespace mvnsim::python {
namespace {

using Seed = std::uint64_t;
using Handle = std::uintptr_t;

/// A class with whichever of the calls on rows it has.
template <template <class> class Family, class Real>
nb::class_<Family<Real>> define_rows(nb::module_& module, const std::string& name) {
  using Self = Family<Real>;
  nb::class_<Self> made(module, name.c_str());
  made.def_prop_ro("dim", &Self::dim);
  made.def("sample", [](const Self& self, const Tensor& out, Seed seed, Seed first, Handle stream) {
    interruptibly([&] { self.sample(out.matrix<Real>(1), {seed, first}, stream_of(stream)); });
  });
  if constexpr (requires { &Self::in_float64; }) {
    made.def("in_float64", &Self::in_float64).def("scenarios", [](const Self& self) { return Scenarios(self); });
  }
  if constexpr (!std::is_same_v<Self, TruncatedNormal<Real>>) {
    made.def("logpdf", [](const Self& self, const Tensor& points, const Tensor& out, double epsilon, Handle stream) {
      interruptibly(
          [&] { self.logpdf(points.matrix<const Real>(1), out.vector<Real>(), {stream_of(stream), epsilon}); });
    });
  }
  if constexpr (requires { &Self::grad_logpdf; }) {
    made.def_prop_ro("rank", &Self::rank).def_prop_ro("log_det", &Self::log_det);
    made.def("mahalanobis2",
             [](const Self& self, const Tensor& points, const Tensor& out, double epsilon, Handle stream) {
               interruptibly([&] {
                 self.mahalanobis2(points.matrix<const Real>(1), out.vector<Real>(), {stream_of(stream), epsilon});
               });
             });
    made.def("gradient", [](const Self& self, const Tensor& points, const Tensor& out, double /*epsilon*/,
                            Handle stream) {
      interruptibly([&] { self.grad_logpdf(points.matrix<const Real>(1), out.matrix<Real>(1), stream_of(stream)); });
    });
  }
  return made;
}

template <class Real>
void define_relatives(nb::module_& module, const std::string& bits) {
  define_rows<StudentT, Real>(module, "StudentT" + bits).def_static("create", [](double df, const Normal<Real>& scale) {
    return interruptibly([&] { return StudentT<Real>(df, scale); });
  });
  define_rows<TruncatedNormal, Real>(module, "Truncated" + bits)
      .def_prop_ro("acceptance", &TruncatedNormal<Real>::acceptance)
      .def_static("create",
                  [](const Normal<Real>& normal, const std::vector<double>& lower, const std::vector<double>& upper) {
                    return interruptibly([&] { return TruncatedNormal<Real>(normal, lower, upper); });
                  });
  define_rows<LowRankNormal, Real>(module, "LowRank" + bits)
      .def_static("create", [](const Tensor& mean, const Tensor& loadings, const Tensor& variances, Device device) {
        return interruptibly([&] {
          return LowRankNormal<Real>(mean.vector<const double>(), loadings.matrix<const double>(1),
                                     variances.vector<const double>(), device);
        });
      });
  define_rows<NormalBatch, Real>(module, "Batch" + bits)
      .def("means", [](const NormalBatch<Real>& self) { return give(to_host(self.means())); })
      .def("triangles", [](const NormalBatch<Real>& self) { return give(to_host(self.lower_triangles())); })
      .def_static("create", [](const Tensor& means, const Tensor& covariances, double epsilon, Device device) {
        return interruptibly([&] {
          return NormalBatch<Real>(means.matrix<const double>(1), covariances.matrix<const double>(1), epsilon, device);
        });
      });
}

template <class Real>
void define_normal(nb::module_& module, const std::string& bits) {
  using Self = Normal<Real>;
  define_rows<Normal, Real>(module, "Normal" + bits)
      .def_static("from_cholesky",
                  [](const Tensor& mean, const Tensor& factor, double /*epsilon*/, Device device) {
                    return interruptibly([&] {
                      return Self::from_cholesky(mean.vector<const double>(), factor.matrix<const double>(1), device);
                    });
                  })
      .def_static("from_precision",
                  [](const Tensor& mean, const Tensor& precision, double epsilon, Device device) {
                    return interruptibly([&] {
                      return Self::from_precision(mean.vector<const double>(), precision.matrix<const double>(1),
                                                  epsilon, device);
                    });
                  })
      .def_static("create",
                  [](const Tensor& mean, const Tensor& covariance, double epsilon, Device device) {
                    return interruptibly([&] {
                      return Self(mean.vector<const double>(), covariance.matrix<const double>(1), epsilon, device);
                    });
                  })
      .def("on", [](const Self& self, Device device) { return interruptibly([&] { return self.on(device); }); })
      .def_prop_ro("epsilon", &Self::epsilon)
      .def_prop_ro("mean", [](const Self& self) { return share(self.mean().as_column(), nb::find(self)); })
      .def_prop_ro("cov", [](const Self& self) { return share(self.covariance(), nb::find(self)); })
      .def_prop_ro("factor", [](const Self& self) { return share(self.factor(), nb::find(self)); });
}

template <class Real>
void define_wishart(nb::module_& module, const std::string& bits) {
  using Self = WishartFamily<Real>;
  nb::class_<Self>(module, ("Wishart" + bits).c_str())
      .def_static("create",
                  [](double df, const Normal<Real>& scale, bool inverse) {
                    return inverse ? Self(InverseWishart<Real>(df, scale)) : Self(Wishart<Real>(df, scale));
                  })
      .def_prop_ro("rank", &Self::rank)
      .def("mean", [](const Self& self) { return give(self.mean()); })
      .def("variance", [](const Self& self) { return give(self.variance()); })
      .def("mode", [](const Self& self) { return give(self.mode()); })
      .def("sample",
           [](const Self& self, bool as_factors, const Tensor& out, Seed seed, Seed first, Handle stream) {
             const MatrixView<Real> rows = out.matrix<Real>(2);
             interruptibly([&] {
               as_factors ? self.sample_factors(rows, {seed, first}, stream_of(stream))
                          : self.sample(rows, {seed, first}, stream_of(stream));
             });
           })
      .def("logpdf", [](const Self& self, const Tensor& matrices, const Tensor& out, Handle stream) {
        interruptibly([&] { self.logpdf(matrices.matrix<const Real>(2), out.vector<Real>(), stream_of(stream)); });
      });
}

template <class Real>
void define_parent(nb::module_& module, const std::string& bits) {
  using Self = Parent<Real>;
  nb::class_<Self>(module, ("Parent" + bits).c_str())
      .def_static("create", [](const Normal<Real>& normal,
                               const std::string& law) { return interruptibly([&] { return Self(normal, law); }); })
      .def_static("resampling",
                  [](const Tensor& table, Device device) {
                    return interruptibly([&] { return Self::resampling(table.matrix<const double>(1), device); });
                  })
      .def_prop_ro("name", &Self::name)
      .def_prop_ro("dim", &Self::dim)
      .def_prop_ro("rank", [](const Self& self) { return self.moments().rank(); })
      .def("shift_by", &Self::shift_by)
      .def("statistics",
           [](const Self& self, Index n, const Tensor& means, const Tensor& covariances, Seed seed, Seed first) {
             interruptibly([&] {
               sample_statistics(self, n, means.matrix<Real>(1), covariances.matrix<Real>(2), {seed, first});
             });
           })
      .def("clt_json", [](const Self& self, const std::vector<Index>& sizes, Index replicates, Seed seed, double alpha,
                          const std::vector<std::vector<double>>& shifts) {
        return interruptibly(
            [&] { return results::as_json(clt_study(self, {sizes, replicates, seed, alpha, shifts, true})).dump(); });
      });
}

template <class Real>
void define_all(nb::module_& module) {
  const std::string bits = std::to_string(8 * sizeof(Real));
  define_normal<Real>(module, bits);
  define_relatives<Real>(module, bits);
  define_wishart<Real>(module, bits);
  define_parent<Real>(module, bits);
}

}  // namespace

void define_distributions(nb::module_& module) {
  define_all<float>(module);
  define_all<double>(module);
  module.def("moments", [](const Tensor& rows) {
    Moments found = interruptibly([&] {
      return rows.is_float32() ? moments(rows.matrix<const float>(1)) : moments(rows.matrix<const double>(1));
    });
    return nb::make_tuple(found.n, give(to_host(found.mean.view().as_column())), give(std::move(found.cov)));
  });
}

}  // namespace mvnsim::python
