// The header-only stream as a user's own code would build it, with -Ofast.
#pragma once

#include <cstdint>

#include "mvnsim/normal.hpp"

namespace mvnsim::test {

void normals_under_fast_math(float* out, int rows, int cols, std::uint64_t seed);
void normals_under_fast_math(double* out, int rows, int cols, std::uint64_t seed);

/// Draws through a NormalView of dimension 5, makes the first point infinite, and evaluates them all.
template <class Real>
void view_under_fast_math(const Normal<Real>& normal, std::uint64_t seed, MatrixView<Real> points,
                          VectorView<Real> densities);

}  // namespace mvnsim::test
