// The fixture that runs a test on every back end, and small tools for such tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

#include "host/check/reference.hpp"
#include "mvnsim/mvnsim.hpp"

namespace mvnsim::test {

/// "avx512", "avx2", "neon", "scalar", "emulated" and "gpu", as far as this processor family has them.
std::vector<std::string> back_end_names();
/// Throws DeviceUnavailable.
Device open_back_end(const std::string& name);
/// The path of the emulated module; empty in a build without CUDA.
std::string emulated_module();

/// Skips its tests where the machine lacks the back end.
class OnBackEnd : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] Device device() const { return device_; }
  /// The scalar lane and the emulated device get smaller jobs.
  [[nodiscard]] static bool is_slow() { return GetParam() == "scalar" || GetParam() == "emulated"; }

  template <class Real>
  [[nodiscard]] Normal<Real> example(Index p) const {
    const reference::Example parameters(p);
    return {parameters.mean, parameters.covariance, device()};
  }

  /// For points and results in host memory.
  template <class Real>
  [[nodiscard]] std::vector<Real> logpdf(const Normal<Real>& normal, const Matrix<Real>& points) const {
    const Vector<Real> values = to_host(normal.logpdf(to_device(points, device())));
    return {values.data(), values.data() + values.size()};
  }

 private:
  Device device_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define ON_EVERY_BACK_END(Suite)                                                         \
  class Suite : public ::mvnsim::test::OnBackEnd {};                                     \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::mvnsim::test::back_end_names()), \
                           [](const auto& back_end) { return back_end.param; })
// NOLINTEND(bugprone-macro-parentheses)

template <class Body>
void for_both_types(Body body) {
  {
    SCOPED_TRACE("float64");
    body(double{});
  }
  SCOPED_TRACE("float32");
  body(float{});
}

/// Each side of every tile edge and switch point: the CPU's small kernels (3, 7, 8), panels (4), Cholesky blocks (64)
/// and cache blocks (128, 256); the card's row kernels (each p to 16), blocks (8), panels (32) and cuBLAS (above 128).
inline constexpr Index edge_dimensions[]{1,  2,  3,   4,   5,   6,   7,   8,   9,   10,  11, 12, 13,
                                         14, 15, 16,  17,  23,  24,  25,  31,  32,  33,  40, 63, 64,
                                         65, 67, 127, 128, 129, 130, 131, 132, 255, 257, 390};
/// One for each kernel.
inline constexpr Index few_dimensions[]{1, 2, 3, 7, 8, 18, 33, 130};

template <class Fill>
Matrix<double> matrix_of(Index rows, Index cols, Fill fill) {
  Matrix<double> matrix(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) matrix(i, j) = fill(i, j);
  }
  return matrix;
}

inline Matrix<double> identity(Index p) {
  return matrix_of(p, p, [](Index i, Index j) { return i == j ? 1 : 0; });
}

inline std::vector<double> zeros(Index p) { return std::vector<double>(p); }

template <class Real>
Matrix<Real> rounded_to(const Matrix<double>& matrix) {
  Matrix<Real> result(matrix.rows(), matrix.cols());
  for (Index i = 0; i < matrix.view().size(); ++i) result.data()[i] = static_cast<Real>(matrix.data()[i]);
  return result;
}

template <class T>
auto as_matrix(MatrixView<T> view) {
  return view;
}
template <class T>
auto as_matrix(VectorView<T> view) {
  return view.as_column();
}
template <class Array>
  requires requires(const Array& array) { array.view(); }
auto as_matrix(const Array& array) {
  return as_matrix(array.view());
}

/// Takes arrays or views on any device.
template <class A, class B>
testing::AssertionResult same_bits(const A& first, const B& second) {
  const auto a = to_host(as_matrix(first));
  const auto b = to_host(as_matrix(second));
  if (a.rows() != b.rows() || a.cols() != b.cols()) return testing::AssertionFailure() << "the shapes differ";
  for (Index i = 0; i < a.view().size(); ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the representations are what is compared
    if (std::memcmp(a.data() + i, b.data() + i, sizeof *a.data()) != 0) {
      return testing::AssertionFailure() << "at (" << i / a.cols() << ", " << i % a.cols() << "): " << a.data()[i]
                                         << " and " << b.data()[i];
    }
  }
  return testing::AssertionSuccess();
}

/// FNV-1a.
template <class Real>
std::uint64_t hash_of(const Matrix<Real>& values) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto* const bytes = reinterpret_cast<const unsigned char*>(values.data());
  for (std::size_t i = 0; i < values.view().size() * sizeof(Real); ++i) hash = (hash ^ bytes[i]) * 0x100000001b3;
  return hash;
}

template <class Exception>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}

}  // namespace mvnsim::test
