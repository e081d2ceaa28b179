// Models from a Cholesky factor or a precision matrix.
#pragma once

#include <memory>

#include "host/distributions/normal_model.hpp"

namespace mvnsim {

/// Both throw InvalidArgument, naming the entry.
std::shared_ptr<const NormalModel> model_of_factor(VectorView<const double> mean, MatrixView<const double> factor,
                                                   Device device);
Matrix<double> factor_of_precision(MatrixView<const double> precision, double epsilon, Device device);

}  // namespace mvnsim
