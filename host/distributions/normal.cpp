#include "mvnsim/normal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/distributions/given_factor.hpp"
#include "host/distributions/normal_model.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"
#include "host/runtime/lazy.hpp"
#include "kernels/backend.hpp"

namespace mvnsim {
namespace {

/// Leaves room for the factor's inverse and for the largest normals.
void require_float_range(const NormalModel& model) {
  constexpr double largest_sd = 1e30;
  for (Index i = 0; i < model.dim(); ++i) {
    const double sd = model.sd[i];
    if (sd > largest_sd || (sd > 0 && sd < 1 / largest_sd) ||
        std::abs(model.mean[i]) > std::numeric_limits<float>::max()) {
      throw InvalidArgument(fmt::format(
          "variable {} (counting from 1), with mean {:.3g} and standard deviation {:.3g}, is out of float32's range; "
          "use float64 or other units",
          i + 1, model.mean[i], sd));
    }
  }
}

}  // namespace

/// The model as one device holds it.
template <class Real>
class NormalOnDevice {
 public:
  NormalOnDevice(std::shared_ptr<const NormalModel> host_model, Device on)
      : model(std::move(host_model)), device(on), kernels_(on.backend().kernels<Real>()) {
    if constexpr (std::is_same_v<Real, float>) require_float_range(*model);
    // On a card the first draws must not wait for a copy.
    if (!device.is_cpu()) factor();
  }

  const Factor<Real>& factor() const {
    return *factor_.get([&] { return kernels_.make_factor(model->factor.view(), model->shape, model->mean.view()); });
  }

  /// Writes scale·d² + offset for each point, where d² is infinite off the support.
  void evaluate(MatrixView<const Real> points, VectorView<Real> out, double scale, double offset,
                DensityOptions options) const {
    require_rows_to_values(points, out, model->dim(), device);
    if (points.rows() == 0) return;

    const Inverse& inverse = this->inverse();
    const FormOutput<Real> output{out, static_cast<Real>(scale), static_cast<Real>(offset), model->is_singular()};
    if (model->is_singular()) {
      if (inverse.null_space) inverse.null_space->quadratic_form(points, {out}, options.stream);
      const Real outside = output.scale * std::numeric_limits<Real>::infinity();
      kernels_.map(model->template support_test<Real>(points, out, inverse.mean, inverse.inverse_sd,
                                                      options.point_epsilon, output.offset, outside),
                   options.stream);
    }
    inverse.whitener->quadratic_form(points, output, options.stream);
  }

  void gradient(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const {
    require_rows_to_rows(points, out, model->dim(), device);
    if (points.rows() == 0) return;
    const auto make = [&] {
      const RowMajor columns = as_eigen(model->whitener()).transpose();
      const RowMajor negated = -gram(columns);
      return kernels_.make_transform(view_of(negated), model->mean.view(), {});
    };
    gradient_.get(make)->apply(points, out, stream);
  }

  void prepare() const {
    factor();
    inverse();
  }

  std::shared_ptr<const NormalModel> model;
  Device device;

 private:
  /// What densities need and draws do not. All but the whitener serve the test of a singular distribution's support.
  struct Inverse {
    std::unique_ptr<Factor<Real>> whitener;
    std::unique_ptr<Factor<Real>> null_space;
    Vector<double> mean;
    Vector<double> inverse_sd;
  };

  const Inverse& inverse() const {
    return inverse_.get([&] { return make_inverse(); });
  }

  Inverse make_inverse() const {
    Inverse made;
    made.whitener = kernels_.make_factor(model->whitener(), model->shape, model->mean.view());
    if (model->null_space.rows() > 0) {
      made.null_space = kernels_.make_factor(model->null_space.view(), Shape::dense, model->mean.view());
    }
    if (model->is_singular()) {
      made.mean = to_device(model->mean, device);
      made.inverse_sd = to_device(model->inverse_sd, device);
    }
    return made;
  }

  const Kernels<Real>& kernels_;
  Lazy<std::unique_ptr<Factor<Real>>> factor_;
  Lazy<Inverse> inverse_;
  Lazy<std::unique_ptr<Transform<Real>>> gradient_;
};

template <class Real>
Normal<Real>::Normal(std::shared_ptr<const NormalModel> model, Device device)
    : resident_(std::make_shared<const NormalOnDevice<Real>>(std::move(model), device)) {}

template <class Real>
Normal<Real>::Normal(VectorView<const double> mean, MatrixView<const double> covariance, double epsilon, Device device)
    : Normal(std::make_shared<const NormalModel>(mean, covariance, epsilon, device), device) {}

template <class Real>
Normal<Real>::Normal(VectorView<const double> mean, MatrixView<const double> covariance, Device device)
    : Normal(mean, covariance, std::numeric_limits<double>::epsilon(), device) {}

template <class Real>
Normal<Real>::Normal(VectorView<const float> mean, MatrixView<const float> covariance, Device device)
    : Normal(std::make_shared<const NormalModel>(mean, covariance, std::numeric_limits<float>::epsilon(), device),
             device) {}

template <class Real>
Normal<Real> Normal<Real>::with_factor(MatrixView<const double> factor) const {
  require_valid("the factor", factor);
  return {std::make_shared<const NormalModel>(model(), to_host(factor)), device()};
}

template <class Real>
Normal<Real> Normal<Real>::on(Device device) const {
  return {resident_->model, device};
}

template <class Real>
Normal<Real> Normal<Real>::from_cholesky(VectorView<const double> mean, MatrixView<const double> factor,
                                         Device device) {
  return {model_of_factor(mean, factor, device), device};
}

template <class Real>
Normal<Real> Normal<Real>::from_precision(VectorView<const double> mean, MatrixView<const double> precision,
                                          double epsilon, Device device) {
  return from_cholesky(mean, factor_of_precision(precision, epsilon, device), device);
}

template <class Real>
Normal<double> Normal<Real>::in_float64() const {
  if constexpr (std::is_same_v<Real, double>) {
    return *this;
  } else {
    return {resident_->model, device()};
  }
}

template <class Real>
void Normal<Real>::grad_logpdf(MatrixView<const Real> points, MatrixView<Real> out, Stream stream) const {
  resident_->gradient(points, out, stream);
}

template <class Real>
const NormalModel& Normal<Real>::model() const {
  return *resident_->model;
}

template <class Real>
Device Normal<Real>::device() const {
  return resident_->device;
}

template <class Real>
Index Normal<Real>::dim() const {
  return model().dim();
}

template <class Real>
Index Normal<Real>::rank() const {
  return model().rank;
}

template <class Real>
double Normal<Real>::log_det() const {
  return model().log_det;
}

template <class Real>
std::optional<double> Normal<Real>::smallest_eigenvalue() const {
  return model().smallest_eigenvalue;
}

template <class Real>
double Normal<Real>::epsilon() const {
  return model().epsilon;
}

template <class Real>
VectorView<const double> Normal<Real>::mean() const {
  return model().mean.view();
}

template <class Real>
MatrixView<const double> Normal<Real>::covariance() const {
  return model().covariance();
}

template <class Real>
MatrixView<const double> Normal<Real>::factor() const {
  return model().factor.view();
}

template <class Real>
MatrixView<const double> Normal<Real>::inverse_factor() const {
  if (model().is_singular() || model().shape != Shape::lower_triangular) {
    throw InvalidArgument("the covariance is singular to working precision, so it has no inverse Cholesky factor");
  }
  return model().whitener();
}

template <class Real>
double Normal<Real>::log_peak() const {
  return model().log_peak();
}

template <class Real>
void Normal<Real>::prepare() const {
  resident_->prepare();
}

template <class Real>
void Normal<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  require_output("the output", out, dim(), device());
  require_rows_in_stream(out.rows(), where);
  if (out.rows() > 0) resident_->factor().draws(out, where, stream);
}

template <class Real>
Matrix<Real> Normal<Real>::sample(Index n, Position where, Stream stream) const {
  return new_draws<Real>(*this, n, where, stream);
}

template <class Real>
void Normal<Real>::logpdf(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options) const {
  resident_->evaluate(points, out, -0.5, model().log_peak(), options);
}

template <class Real>
Vector<Real> Normal<Real>::logpdf(MatrixView<const Real> points, DensityOptions options) const {
  Vector<Real> values(points.rows(), device());
  logpdf(points, values.view(), options);
  return values;
}

template <class Real>
void Normal<Real>::mahalanobis2(MatrixView<const Real> points, VectorView<Real> out, DensityOptions options) const {
  resident_->evaluate(points, out, 1, 0, options);
}

template <class Real>
Vector<Real> Normal<Real>::mahalanobis2(MatrixView<const Real> points, DensityOptions options) const {
  Vector<Real> values(points.rows(), device());
  mahalanobis2(points, values.view(), options);
  return values;
}

template class Normal<float>;
template class Normal<double>;

}  // namespace mvnsim
