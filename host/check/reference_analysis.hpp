// The statistical methods against their definitions in long double. As in reference.hpp, each function returns the
// largest error as a fraction of what rounding explains, and takes host memory.
#pragma once

#include "host/check/reference.hpp"

namespace mvnsim::reference {

/// Whether all the components are orthonormal eigenvectors of the covariance, with those variances.
double components_error(MatrixView<const double> covariance, const PrincipalComponents& found);

template <class Real>
double scores_error(const PrincipalComponents& axes, MatrixView<const Real> rows, MatrixView<const Real> scores);

/// `given` has the values of the first variables, and `means` the conditional means of the others.
template <class Real>
double conditional_error(const Distribution& distribution, MatrixView<const Real> given, MatrixView<const Real> means);

/// Of the three joint statistics.
double normality_error(MatrixView<const double> rows, const Normality& found);

/// Whether each marginal λ is the likelihood's maximum, and its interval ends where that has fallen by χ²/2.
double box_cox_error(MatrixView<const double> rows, const BoxCox& found);

}  // namespace mvnsim::reference
