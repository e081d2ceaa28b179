// With scale = L·Lᵀ, a Wishart draw has the factor L·A, where A is Bartlett's triangle. An inverse draw has the factor
// L·B⁻¹, where B has the same entries but its degrees of freedom ascend, because then BᵀB is Wishart.
#include "mvnsim/wishart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/distributions/normal_model.hpp"
#include "host/distributions/program_builder.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/lazy.hpp"

namespace mvnsim {

struct WishartParameters {
  static constexpr double max_df = 1e15;

  const NormalModel& scale;
  double df;
  bool inverse;

  [[nodiscard]] double p() const { return static_cast<double>(scale.dim()); }
  [[nodiscard]] const char* name() const { return inverse ? "an inverse Wishart" : "a Wishart"; }

  void require_df_above(double least, const char* what) const {
    if (df > least) return;
    throw InvalidArgument(fmt::format("{} distribution of dimension {} {} only if df is above {}, and it is {}", name(),
                                      p(), what, least, df));
  }

  void require_full_rank(const char* what) const {
    if (!scale.is_singular()) return;
    throw InvalidArgument(fmt::format("{} distribution {} only if its scale has full rank, and that has rank {} of {}",
                                      name(), what, scale.rank, p()));
  }

  /// `range` bounds the size of a typical draw, and leaves room for the others.
  void validate(double range) const {
    require_matrix_dim(scale.dim());
    if (!(df > 0 && df <= max_df))
      throw InvalidArgument(fmt::format("df must be above 0 and at most 1e15, not {}", df));
    if (inverse) require_full_rank("exists");
    if (inverse) require_df_above(p() - 1, "exists");
    if (df != std::floor(df)) require_df_above(p() - 1, "has a df that is not a whole number");
    for (Index i = 0; i < scale.dim(); ++i) {
      const double variance = scale.covariance()(i, i);
      const double typical = variance * std::pow(std::max(df, 1.0), inverse ? -1 : 1);
      if (variance == 0 || (typical < range && typical > 1 / range)) continue;
      throw InvalidArgument(fmt::format(
          "with df {} and the scale {:.3g} for variable {} (counting from 1), the draws would leave the range of {}",
          df, variance, i + 1, range < 1e100 ? "float32; use float64 or other units" : "float64; use other units"));
    }
  }

  [[nodiscard]] Program draws(bool as_factors) const {
    ProgramBuilder builder;
    std::vector<double> diagonal = descending_df(df, scale.dim());
    if (inverse) std::ranges::reverse(diagonal);
    Operand factor = builder.bartlett(diagonal, inverse ? random::Purpose::inverse_wishart : random::Purpose::wishart);
    if (inverse) factor = builder.invert(factor);
    factor = builder.product(builder.constant(scale.factor, scale.shape), factor);
    builder.output(0, as_factors ? factor : builder.gram(factor), as_factors ? Form::zeros : Form::symmetric);
    return std::move(builder).finish();
  }

  [[nodiscard]] double log_normaliser() const {
    const long double half_df = df / 2;
    long double sum = p() * (p() - 1) / 4 * std::log(std::numbers::pi_v<long double>);
    for (Index j = 0; j < scale.dim(); ++j) sum += boost::math::lgamma(half_df - j / 2.0L);
    return static_cast<double>(
        half_df * ((inverse ? scale.log_det : -scale.log_det) - p() * std::numbers::ln2_v<long double>)-sum);
  }

  /// With X = C·Cᵀ, the trace in the exponent is ‖L⁻¹·C‖², or for an inverse ‖C⁻¹·L‖², in which nothing cancels.
  [[nodiscard]] Program density() const {
    // Matrices often arrive in float64 after arithmetic in float32.
    constexpr double epsilon = std::numeric_limits<float>::epsilon();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    ProgramBuilder b;
    const Operand x = b.input(scale.dim(), scale.dim());
    const Operand flaw = b.total(Operation::asymmetry, x, epsilon);
    const Operand c = b.cholesky(x);
    const Operand half_log_det = b.total(Operation::log_diagonal, c);
    const Operand given = b.constant(inverse ? scale.factor.view() : scale.whitener(), scale.shape);
    const Operand trace = b.total(Operation::squares, inverse ? b.product(b.invert(c), given) : b.product(given, c));
    Operand value = b.combine(-0.5, trace, b.constant(std::vector{log_normaliser()}));
    value = b.combine(inverse ? -(df + p() + 1) : df - p() - 1, half_log_det, value);
    b.output(0, b.combine(-1, flaw, b.screen(value, value, infinity, -infinity)));
    return std::move(b).finish();
  }

  template <class Entry>
  [[nodiscard]] Matrix<double> by_entry(Entry entry) const {
    const MatrixView<const double> s = scale.covariance();
    Matrix<double> result(s.rows(), s.rows());
    for (Index i = 0; i < s.rows(); ++i) {
      for (Index j = 0; j < s.rows(); ++j) result(i, j) = entry(s(i, j), s(i, i) * s(j, j));
    }
    return result;
  }

  [[nodiscard]] Matrix<double> times(double factor) const {
    return by_entry([=](double entry, double /*diagonals*/) { return factor * entry; });
  }
};

template <class Real>
class WishartOnDevice {
 public:
  WishartOnDevice(double df, const Normal<Real>& normal, bool inverse)
      : scale(normal), given{scale.model(), df, inverse} {
    given.validate(sizeof(Real) == 4 ? 1e30 : 1e300);
  }

  void draw(bool as_factors, MatrixView<Real> out, Position where, Stream stream) const {
    require_matrices("the output", out);
    require_output("the output", out, out.cols(), scale.device());
    require_rows_in_stream(out.rows(), where);
    if (out.rows() == 0) return;
    draws(as_factors).run({out.rows(), where, {}, {out}}, stream);
  }

  [[nodiscard]] Matrix<Real> draw(bool as_factors, Index n, Position where, Stream stream) const {
    require_rows_in_stream(n, where);
    Matrix<Real> out(n, scale.dim() * scale.dim(), scale.device());
    draw(as_factors, out.view(), where, stream);
    return out;
  }

  void logpdf(MatrixView<const Real> matrices, VectorView<Real> out, Stream stream) const {
    given.require_full_rank("has a density");
    given.require_df_above(given.p() - 1, "has a density");
    require_matrices("the array of matrices", matrices);
    require_input("the array of matrices", matrices, matrices.cols(), scale.device());
    require_output("the output", out.as_column(), 1, scale.device());
    if (out.size() != matrices.rows()) {
      throw InvalidArgument(fmt::format("the output has {} entries for {} matrices", out.size(), matrices.rows()));
    }
    if (out.size() == 0) return;
    density().run({out.size(), {}, matrices, {out.as_column()}}, stream);
  }

  const Executable& draws(bool as_factors) const {
    return *draws_[as_factors].get([&] { return backend().template kernels<Real>().compile(given.draws(as_factors)); });
  }

  const Executable& density() const {
    return *density_.get([&] { return backend().template kernels<double>().compile(given.density()); });
  }

  Normal<Real> scale;
  WishartParameters given;

 private:
  [[nodiscard]] const Backend& backend() const { return scale.device().backend(); }

  void require_matrices(const char* what, MatrixView<const Real> view) const {
    if (view.cols() == scale.dim() * scale.dim()) return;
    throw InvalidArgument(fmt::format("{} has {} columns, but needs {}: a whole {} by {} matrix in each row", what,
                                      view.cols(), scale.dim() * scale.dim(), scale.dim(), scale.dim()));
  }

  Lazy<std::unique_ptr<Executable>> draws_[2];
  Lazy<std::unique_ptr<Executable>> density_;
};

template <class Real>
WishartFamily<Real>::WishartFamily(double df, const Normal<Real>& scale, bool inverse)
    : resident_(std::make_shared<const WishartOnDevice<Real>>(df, scale, inverse)) {}

template <class Real>
WishartFamily<Real>::WishartFamily(double df, MatrixView<const double> scale, Device device, bool inverse)
    : WishartFamily(df, {std::vector<double>(require_matrix_dim(scale.rows())), scale, device}, inverse) {}

template <class Real>
WishartFamily<Real> WishartFamily<Real>::on(Device device) const {
  return {df(), scale().on(device), is_inverse()};
}

template <class Real>
double WishartFamily<Real>::df() const {
  return resident_->given.df;
}

template <class Real>
bool WishartFamily<Real>::is_inverse() const {
  return resident_->given.inverse;
}

template <class Real>
const Normal<Real>& WishartFamily<Real>::scale() const {
  return resident_->scale;
}

template <class Real>
Index WishartFamily<Real>::rank() const {
  return std::min(scale().rank(), static_cast<Index>(std::ceil(df())));
}

template <class Real>
Matrix<double> WishartFamily<Real>::mean() const {
  const WishartParameters& given = resident_->given;
  if (!given.inverse) return given.times(given.df);
  given.require_df_above(given.p() + 1, "has a mean");
  return given.times(1 / (given.df - given.p() - 1));
}

template <class Real>
Matrix<double> WishartFamily<Real>::variance() const {
  const WishartParameters& given = resident_->given;
  if (!given.inverse) return given.by_entry([&](double s, double diagonals) { return given.df * (s * s + diagonals); });
  given.require_df_above(given.p() + 3, "has variances");
  const double m = given.df - given.p();
  return given.by_entry([=](double s, double diagonals) {
    return ((m + 1) * s * s + (m - 1) * diagonals) / (m * (m - 1) * (m - 1) * (m - 3));
  });
}

template <class Real>
Matrix<double> WishartFamily<Real>::mode() const {
  const WishartParameters& given = resident_->given;
  if (given.inverse) return given.times(1 / (given.df + given.p() + 1));
  given.require_full_rank("has a mode");
  if (given.df != given.p() + 1) given.require_df_above(given.p() + 1, "has a mode");
  return given.times(given.df - given.p() - 1);
}

template <class Real>
void WishartFamily<Real>::prepare() const {
  resident_->draws(false);
  resident_->draws(true);
  if (rank() == dim()) resident_->density();
}

template <class Real>
void WishartFamily<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  resident_->draw(false, out, where, stream);
}

template <class Real>
Matrix<Real> WishartFamily<Real>::sample(Index n, Position where, Stream stream) const {
  return resident_->draw(false, n, where, stream);
}

template <class Real>
void WishartFamily<Real>::sample_factors(MatrixView<Real> out, Position where, Stream stream) const {
  resident_->draw(true, out, where, stream);
}

template <class Real>
Matrix<Real> WishartFamily<Real>::sample_factors(Index n, Position where, Stream stream) const {
  return resident_->draw(true, n, where, stream);
}

template <class Real>
void WishartFamily<Real>::logpdf(MatrixView<const Real> matrices, VectorView<Real> out, Stream stream) const {
  resident_->logpdf(matrices, out, stream);
}

template <class Real>
Vector<Real> WishartFamily<Real>::logpdf(MatrixView<const Real> matrices, Stream stream) const {
  Vector<Real> values(matrices.rows(), device());
  logpdf(matrices, values.view(), stream);
  return values;
}

template class WishartFamily<float>;
template class WishartFamily<double>;

}  // namespace mvnsim
