// Distributions and numbers that follow from a normal distribution. Singular ones are welcome throughout.
// Matrices and vectors are in host memory unless a comment says otherwise, and a result is on its source's device.
#pragma once

#include <optional>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/data.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim {

/// Positions from 0, each at most once.
using Variables = std::vector<Index>;

/// In the order given.
template <class Real>
MVNSIM_API Normal<Real> marginal(const Normal<Real>& normal, const Variables& variables);

/// The distribution of matrix·x + offset. An empty offset stands for zero.
template <class Real>
MVNSIM_API Normal<Real> affine(const Normal<Real>& normal, MatrixView<const double> matrix,
                               VectorView<const double> offset = {});

/// In nats; if singular, within the support.
template <class Real>
double entropy(const Normal<Real>& normal) {
  return static_cast<double>(normal.rank()) / 2 - normal.log_peak();
}

/// KL(p ‖ q) in nats. It is infinite unless the two have the same support.
template <class Real>
MVNSIM_API double kl_divergence(const Normal<Real>& p, const Normal<Real>& q);

/// The law of the other variables, in their order, once some are known.
template <class Real>
class MVNSIM_API Conditional {
 public:
  /// `labels` has all of the distribution's variables.
  Conditional(const Normal<Real>& normal, const Variables& given, const Labels& labels = {});

  [[nodiscard]] const Variables& others() const { return others_; }
  /// The mean of the others is intercepts + coefficients·values. Where the given variables are collinear, these are the
  /// coefficients of least norm on the standardised scale.
  [[nodiscard]] MatrixView<const double> coefficients() const { return coefficients_; }
  [[nodiscard]] VectorView<const double> intercepts() const { return intercepts_; }
  [[nodiscard]] MatrixView<const double> covariance() const { return covariance_; }

  /// Throws InvalidArgument, naming them, at values that cannot occur. `epsilon` is as DensityOptions::point_epsilon.
  [[nodiscard]] Normal<Real> at(VectorView<const double> values, double epsilon = 0) const;

  /// Writes the mean for each row of values, and waits. A row with a NaN gets NaN. Both views are in host memory, or
  /// both on the distribution's device. Throws as at(); the message counts rows from `rows_before` + 1.
  void means(MatrixView<const Real> values, MatrixView<Real> out, double epsilon = 0, Index rows_before = 0) const;

 private:
  Device device_;
  Normal<double> given_;
  Labels labels_;
  Variables others_;
  Vector<double> others_mean_;
  Matrix<double> coefficients_;
  Vector<double> intercepts_;
  Matrix<double> covariance_;
  double epsilon_;
};

struct Independence {
  std::vector<double> canonical_correlations;  ///< Descending.
  double mutual_information = 0;               ///< In nats.
  /// For a distribution: whether all correlations between the blocks are zero, to rounding.
  std::optional<bool> independent;

  /// For data: Wilks' Λ, with the p-value of Rao's F, which is exact if a block has one or two columns.
  struct Test {
    Index n;
    Index skipped_rows;
    double statistic;
    double p_value;
  };
  std::optional<Test> test;
};

/// Between two blocks with no variable in common. An empty second block stands for all the others.
template <class Real>
MVNSIM_API Independence independence(const Normal<Real>& normal, const Variables& first, const Variables& second = {});
MVNSIM_API Independence independence(const Data& data, const Variables& first, const Variables& second = {});

extern template class Conditional<float>;
extern template class Conditional<double>;

}  // namespace mvnsim
