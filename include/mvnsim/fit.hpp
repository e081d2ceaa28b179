// From data to a normal model, and the test of its mean.
#pragma once

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/data.hpp"

namespace mvnsim {

struct Fit {
  Index n = 0;  ///< The rows that have a value.
  Vector<double> mean;
  Matrix<double> cov;         ///< The maximum-likelihood estimate.
  Matrix<double> sample_cov;  ///< That times n/(n - 1).
  double epsilon = 0;         ///< The relative precision of both, as Normal's constructor takes it.
  Index rank = 0;
  double loglik = 0;                    ///< Of the values that are there; if singular, on the support.
  double log_generalised_variance = 0;  ///< ln det sample_cov

  Index skipped_rows = 0;  ///< Those with no value at all.
  Index incomplete_rows = 0;
  Index missing_cells = 0;
  Index em_iterations = 0;
};

/// Maximises the likelihood in one pass over the rows. If cells are missing it runs EM, which assumes that they are
/// missing at random, and keeps O(p²) numbers for each pattern of gaps.
MVNSIM_API Fit fit(const Data& data);

struct MeanTest {
  Index n = 0;
  Index skipped_rows = 0;
  Vector<double> mean;
  double statistic = 0;  ///< T²
  double f = 0;          ///< T²·(n - p)/(p·(n - 1)), which has p and n - p degrees of freedom.
  double p_value = 0;
  double critical_value = 0;  ///< Of T², at the level alpha.
  Matrix<double> intervals;   ///< A row of two for each mean. They hold together with probability 1 - alpha or more.
};

/// Hotelling's test that the true mean is `null_mean`, which is in host memory. It makes one pass over the rows.
MVNSIM_API MeanTest hotelling(const Data& data, VectorView<const double> null_mean, double alpha = 0.05);

}  // namespace mvnsim
