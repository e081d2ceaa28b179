// The mean and covariance of rows that arrive in any number of pieces.
#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "mvnsim/array.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/merge_tree.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim {

template <class Real>
struct MomentState;

/// In host memory. The mean of no rows and the covariance of fewer than two are NaN.
struct Moments {
  Index n = 0;
  Vector<double> mean;
  Matrix<double> cov;  ///< With divisor n - 1.
};

/// Sums in float64 about local means, so a large offset costs no accuracy. On one back end the result has the same bits
/// however the rows are split among calls and threads.
template <class Real>
class MVNSIM_API MomentAccumulator {
 public:
  explicit MomentAccumulator(Index dim, Device device = {}, Stream stream = {});
  MomentAccumulator(MomentAccumulator&&) noexcept;
  MomentAccumulator& operator=(MomentAccumulator&&) noexcept;
  ~MomentAccumulator();

  /// Takes rows on the accumulator's device. Later work on its stream may overwrite them.
  void add(MatrixView<const Real> rows);

  /// The moments so far; more rows may follow.
  [[nodiscard]] Moments result() const;

  /// For a job of `rows` rows that `shares` accumulators divide: returns the rows that this new one must be given.
  [[nodiscard]] Range take_share(Index rows, Index which, Index shares);
  /// What merge() takes in, from the other shares in any order. Its layout may change between versions.
  [[nodiscard]] std::vector<double> partial() const;
  void merge(std::span<const double> partial);

 private:
  std::unique_ptr<MomentState<Real>> state_;
};

/// Runs where the rows are.
template <class T>
Moments moments(MatrixView<T> rows, Stream stream = {}) {
  MomentAccumulator<std::remove_const_t<T>> accumulator(rows.cols(), rows.device(), stream);
  accumulator.add(rows);
  return accumulator.result();
}

template <class Real>
Moments moments(const Matrix<Real>& rows, Stream stream = {}) {
  return moments(rows.view(), stream);
}

extern template class MomentAccumulator<float>;
extern template class MomentAccumulator<double>;

}  // namespace mvnsim
