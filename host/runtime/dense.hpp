// Dense algebra on host memory whose cubic work goes through a back end. The CPU checks what a card returns.
#pragma once

#include <optional>

#include "host/runtime/eigen.hpp"
#include "mvnsim/device.hpp"

namespace mvnsim {

/// a·bᵀ, on the CPU's vector kernels and threads.
RowMajor product_rows(const RowMajor& a, const RowMajor& b);
/// a·aᵀ, symmetric to the last bit.
RowMajor gram(const RowMajor& a);

struct Inverse {
  RowMajor matrix;
  double log_det;  ///< Of the matrix that was inverted.
};

/// Nothing unless the matrix is finite and positive definite.
std::optional<Inverse> invert_positive_definite(RowMajor matrix);

struct EigenSystem {
  Eigen::VectorXd values;  ///< Ascending.
  RowMajor vectors;        ///< One in each row.
};

EigenSystem symmetric_eigen(const RowMajor& matrix, Device device = {}, bool with_vectors = true);

/// x ↦ matrix·(x - centre) + offset, where an empty vector stands for zero.
struct AffineMap {
  MatrixView<const double> matrix;
  VectorView<const double> centre{};
  VectorView<const double> offset{};

  /// Computes on `device`, and waits. Both views are there, or both in host memory.
  template <class Real>
  void apply(MatrixView<const Real> points, MatrixView<Real> out, Device device) const;
};

}  // namespace mvnsim
