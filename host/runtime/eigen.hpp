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

inline Matrix<double> to_matrix(const RowMajor& values) {
  return to_host(MatrixView<const double>(values.data(), values.rows(), values.cols()));
}

}  // namespace mvnsim
