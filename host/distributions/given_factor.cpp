#include "host/distributions/given_factor.hpp"

#include "host/distributions/covariance.hpp"
#include "host/runtime/arguments.hpp"
#include "host/runtime/dense.hpp"

namespace mvnsim {
namespace {

Matrix<double> square_copy(const char* what, MatrixView<const double> matrix) {
  require_valid(what, matrix);
  if (matrix.rows() != matrix.cols() || matrix.rows() == 0) {
    throw InvalidArgument(
        fmt::format("{} must be square and not empty, but is {} by {}", what, matrix.rows(), matrix.cols()));
  }
  check_dimension(matrix.rows());
  return to_host(matrix);
}

}  // namespace

std::shared_ptr<const NormalModel> model_of_factor(VectorView<const double> mean, MatrixView<const double> factor,
                                                   Device device) {
  Matrix<double> lower = square_copy("the Cholesky factor", factor);
  const Index p = lower.rows();
  Vector<double> centre = to_host(mean);
  require_finite_vector("the mean", centre, p);
  for (Index i = 0; i < p; ++i) {
    const auto row = as_eigen(lower.view()).row(i).cwiseAbs();
    if (row.head(i + 1).sum() < 1e150 && row.tail(p - i - 1).sum() == 0 && lower(i, i) >= 0) continue;
    for (Index j = 0; j < p; ++j) {
      const double entry = lower(i, j);
      const char* const fault = !(std::abs(entry) < 1e150) ? "needs finite entries below 1e150"
                                : j > i && entry != 0      ? "must be lower triangular, so transpose an upper one"
                                : j == i && entry < 0      ? "cannot have a negative diagonal"
                                                           : nullptr;
      if (fault == nullptr) continue;
      throw InvalidArgument(fmt::format("the Cholesky factor {}: it has {} in row {}, column {} (counting from 1)",
                                        fault, entry, i + 1, j + 1));
    }
  }
  if (as_eigen(lower.view()).diagonal().minCoeff() > 1e-150) {
    return std::make_shared<const NormalModel>(std::move(centre), std::move(lower), device);
  }
  const RowMajor covariance = gram(as_eigen(lower.view()));
  return std::make_shared<const NormalModel>(std::as_const(centre).view(), view_of(covariance), 0x1p-50, device);
}

// With the variables reversed, the inverse of the precision's Cholesky factor is the transpose of the covariance's.
Matrix<double> factor_of_precision(MatrixView<const double> precision, double epsilon, Device device) {
  Matrix<double> given = square_copy("the precision matrix", precision);
  const Index p = given.rows();
  try {
    standardise(given.view(), epsilon);
    const RowMajor reversed = as_eigen(given.view()).reverse();
    const std::vector<double> origin(p);
    const NormalModel model(VectorView<const double>(origin), view_of(reversed), epsilon, device);
    if (model.is_singular() || model.shape != Shape::lower_triangular) {
      throw InvalidArgument(fmt::format("singular, of rank {} in {} dimensions", model.rank, p));
    }
    return to_matrix(as_eigen(model.whitener()).transpose().reverse());
  } catch (const InvalidArgument& fault) {
    throw InvalidArgument(std::string("a precision matrix must be symmetric and positive definite, but this is ") +
                          fault.what());
  }
}

}  // namespace mvnsim
