// Between our arrays in host memory and Eigen's.
#pragma once

#include <Eigen/Core>
#include <type_traits>

#include "mvnsim/array.hpp"

namespace mvnsim {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The view is contiguous.
template <class T>
auto as_eigen(MatrixView<T> view) {
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const RowMajor, RowMajor>>(view.data(), view.rows(),
                                                                                      view.cols());
}

template <class T>
auto as_eigen(VectorView<T> view) {
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Eigen::VectorXd, Eigen::VectorXd>>(view.data(),
                                                                                                    view.size());
}

inline MatrixView<const double> view_of(const RowMajor& values) {
  return {values.data(), values.rows(), values.cols()};
}
inline MatrixView<double> view_of(RowMajor& values) { return {values.data(), values.rows(), values.cols()}; }
inline VectorView<const double> view_of(const Eigen::VectorXd& values) { return {values.data(), values.size()}; }

inline Vector<double> to_vector(const Eigen::VectorXd& values) { return to_host(view_of(values)); }

inline Matrix<double> to_matrix(const RowMajor& values) { return to_host(view_of(values)); }

}  // namespace mvnsim
