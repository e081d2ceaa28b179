// Draws and densities inside your own CUDA kernel or host loop.
#pragma once

#include <cstdint>
#include <string>

#include "mvnsim/config.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/random/normals.hpp"
#include "mvnsim/small_factor.hpp"

namespace mvnsim {

template <class Real, int P>
struct Point {
  Real values[P];

  MVNSIM_INLINE Real& operator[](int j) { return values[j]; }
  MVNSIM_INLINE const Real& operator[](int j) const { return values[j]; }
};

/// A copy of a small Normal that is plain data: pass it to a kernel by value. After construction it is header-only, and
/// allocates nothing. Its results have the very bits of the Normal's own, under any compiler flags, unless those flush
/// a subnormal number to zero.
template <class Real, int P>
class NormalView {
  static_assert(P >= 1 && P <= 16, "beyond 16 values a row does not stay in registers; use Normal::sample");

 public:
  /// On the host, from a Normal on any device. Throws InvalidArgument unless that has the dimension P and full rank.
  explicit NormalView(const Normal<Real>& normal) {
    if (normal.dim() != P) {
      throw InvalidArgument("a NormalView of dimension " + std::to_string(P) +
                            " cannot view a distribution of dimension " + std::to_string(normal.dim()));
    }
    whitener_ = {normal.inverse_factor(), normal.mean()};
    factor_ = {normal.factor(), normal.mean()};
    log_peak_ = static_cast<Real>(normal.log_peak());
  }

  /// Row `row` of the sequence that Normal::sample() gives for `seed`.
  [[nodiscard]] MVNSIM_INLINE Point<Real, P> draw(std::uint64_t seed, std::uint64_t row) const {
    constexpr int width = random::normals_per_block<Real>;
    constexpr int count = (P + width - 1) / width;
    random::Block blocks[count];
    MVNSIM_UNROLL
    for (int k = 0; k < count; ++k) blocks[k] = {row, static_cast<std::uint32_t>(k)};
    Real z[count * width];
    random::block_normals<Real, count>(z, seed, blocks);
    Point<Real, P> x;
    factor_.transform(z, x.values);
    return x;
  }

  /// Of P adjacent values. NaN if one of them is, and otherwise +∞ if one is infinite.
  [[nodiscard]] MVNSIM_INLINE Real mahalanobis2(const Real* x) const {
    const Real q = whitener_.quadratic_form(x);
    if (!is_nan(q)) return q;
    bool any_nan = false;
    MVNSIM_UNROLL
    for (int j = 0; j < P; ++j) any_nan = any_nan || is_nan(x[j]);
    return any_nan ? q : Lane::as_real(infinity);
  }
  [[nodiscard]] MVNSIM_INLINE Real mahalanobis2(const Point<Real, P>& x) const { return mahalanobis2(x.values); }

  [[nodiscard]] MVNSIM_INLINE Real logpdf(const Real* x) const {
    return Lane::fma(Real{-0.5}, mahalanobis2(x), log_peak_);
  }
  [[nodiscard]] MVNSIM_INLINE Real logpdf(const Point<Real, P>& x) const { return logpdf(x.values); }

 private:
  using Lane = random::ScalarLane<Real>;
  using Bits = typename Lane::Bits;
  static constexpr auto infinity = static_cast<Bits>(sizeof(Real) == 8 ? 0x7FF0000000000000U : 0x7F800000U);

  /// By its bits, because -ffast-math assumes that there is no NaN.
  static MVNSIM_INLINE bool is_nan(Real x) { return (Lane::as_bits(x) & (~Bits{0} >> 1)) > infinity; }

  SmallFactor<Real, P> factor_;
  SmallFactor<Real, P> whitener_;
  Real log_peak_;
};

}  // namespace mvnsim
