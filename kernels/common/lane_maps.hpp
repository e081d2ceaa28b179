// Functors over a lane type, which both back ends run through one generic launcher. Each covers rows of width()
// places. run<L>(row, first) computes the places [first, first + L::count) of a row, each by its own chain of
// operations, so the bits are the same at any vector width and on a card. cost() is a place's multiply-adds.
#pragma once

#include "kernels/common/exponential.hpp"
#include "kernels/common/lane.hpp"
#include "mvnsim/random/box_muller.hpp"

namespace mvnsim {

/// Keeps an exponent where its exponential is a normal number.
template <class L>
MVNSIM_INLINE typename L::Real within_exp_range(typename L::Real x) {
  return L::if_less(x, L::real(-700), L::real(-700), x);
}

/// With y_i the whitened rows of a sample, sums (y_i·y_j)³ and exp(-bandwidth·‖y_i - y_j‖²/2) over the pairs.
/// Row i takes the next half of the sample, going round, so all rows have equal work and no lane needs a mask.
struct PairSums {
  /// What is written for each sample: a line of n values each.
  enum Line { cubes, kernels, squares, lines };

  const double* wrapped;  ///< As WrapSamples writes it.
  double* out;
  Index n;
  Index dim;
  double bandwidth;

  [[nodiscard]] MVNSIM_INLINE Index width() const { return n; }
  [[nodiscard]] MVNSIM_INLINE Index cost() const { return n / 2 * (dim + 24) + 1; }
  [[nodiscard]] static MVNSIM_INLINE constexpr Index pitch(Index n) { return n + n / 2; }

  template <class L>
  MVNSIM_INLINE void run(Index sample, Index first) const {
    constexpr int at_once = 2;
    const double* const y = wrapped + sample * (dim + 1) * pitch(n) + first;
    typename L::Real sums[2] = {L::real(0), L::real(0)};
    const Index last = (n - 1) / 2;
    if (n % 2 == 0) {
      // Opposite rows meet twice.
      add_pairs<L, 1>(y, n / 2, sums);
      sums[0] = L::mul(sums[0], L::real(0.5));
      sums[1] = L::mul(sums[1], L::real(0.5));
    }
    Index apart = 1;
    for (; apart + at_once - 1 <= last; apart += at_once) add_pairs<L, at_once>(y, apart, sums);
    for (; apart <= last; ++apart) add_pairs<L, 1>(y, apart, sums);

    double* const to = out + sample * lines * n + first;
    L::store(sums[0], to + cubes * n);
    L::store(sums[1], to + kernels * n);
    L::store(L::load(y + dim * pitch(n)), to + squares * n);
  }

 private:
  template <class L, int K>
  MVNSIM_INLINE void add_pairs(const double* y, Index apart, typename L::Real (&sums)[2]) const {
    typename L::Real x[K];
    MVNSIM_UNROLL
    for (int k = 0; k < K; ++k) x[k] = L::real(0);
    for (Index j = 0; j < dim; ++j, y += pitch(n)) {
      const auto own = L::load(y);
      MVNSIM_UNROLL
      for (int k = 0; k < K; ++k) x[k] = L::fma(own, L::load(y + apart + k), x[k]);
    }
    MVNSIM_UNROLL
    for (int k = 0; k < K; ++k) {
      sums[0] = L::fma(L::mul(x[k], x[k]), x[k], sums[0]);
      const auto minus_half_square = L::fma(L::add(L::load(y), L::load(y + apart + k)), L::real(-0.5), x[k]);
      x[k] = within_exp_range<L>(L::mul(minus_half_square, L::real(bandwidth)));
    }
    exponentiate<L, false>(x);
    MVNSIM_UNROLL
    for (int k = 0; k < K; ++k) sums[1] = L::add(sums[1], x[k]);
  }
};

/// ln x for positive, finite x, to one unit in the last place. NaN stays.
struct Logarithms {
  const double* in;
  double* out;
  Index n;

  [[nodiscard]] MVNSIM_INLINE Index width() const { return n; }
  [[nodiscard]] static MVNSIM_INLINE Index cost() { return 30; }

  template <class L>
  MVNSIM_INLINE void run(Index /*row*/, Index first) const {
    const auto x = L::load(in + first);
    const auto tiny = L::real(0x1p-1022);
    typename L::Real exponent;
    const auto m = random::split_exponent<L>(L::mul(x, L::if_less(x, tiny, L::real(0x1p54), L::real(1))), exponent);
    exponent = L::add(exponent, L::if_less(x, tiny, L::real(-54), L::sub(x, x)));

    // ln(1 + f) = f - h + s·(h + r), with h = f²/2 and s = f/(2 + f), so only a small term has the error of s.
    const auto f = L::sub(m, L::real(1));
    const auto s = L::div(f, L::add(m, L::real(1)));
    const auto h = L::mul(L::mul(f, f), L::real(0.5));
    const typename L::Real square[1] = {L::mul(s, s)};
    typename L::Real series[1];
    constexpr auto polynomial = random::Polynomials<double>::log();
    MVNSIM_UNROLL
    for (int step = 0; step + 1 < polynomial.terms; ++step) random::horner_step<L>(series, square, polynomial, step);
    const auto h_and_r = L::fma(L::mul(square[0], L::real(-0.5)), series[0], h);
    const auto small = L::fma(s, h_and_r, L::mul(exponent, L::real(0x1.abc9e3b39803fp-56)));
    L::store(L::fma(exponent, L::real(0x1.62e42fefa39efp-1), L::add(f, L::sub(small, h))), out + first);
  }
};

/// For each variable, (exp λu - 1)/λ and its first two derivatives in λ.
/// They are u^(k+1)·I_k(λu), with I_k(t) = ∫₀¹ s^k·exp(ts) ds.
struct BoxCoxTerms {
  const double* logs;  ///< A line of u for each variable.
  Index log_pitch;
  const double* lambdas;
  double* out;  ///< The variables' lines, then those of their first derivatives, then of their second.
  Index out_pitch;
  Index dim;
  Index n;

  [[nodiscard]] MVNSIM_INLINE Index width() const { return n; }
  [[nodiscard]] static MVNSIM_INLINE Index cost() { return 60; }

  template <class L>
  MVNSIM_INLINE void run(Index variable, Index first) const {
    const auto u = L::load(logs + variable * log_pitch + first);
    const auto t = L::mul(u, L::real(lambdas[variable]));
    // The cap leaves room for squares. A λ that reaches it is far from the likelihood's maximum.
    typename L::Real excess[1] = {within_exp_range<L>(L::if_less(t, L::real(300), t, L::real(300)))};
    exponentiate<L, true>(excess);
    const auto power = L::add(excess[0], L::real(1));

    // I_k = (exp t - k·I_(k-1))/t cancels near zero. There it runs backwards, from the series of I_2.
    typename L::Real far[3];
    const auto inverse = L::div(L::real(1), t);
    far[0] = L::mul(excess[0], inverse);
    far[1] = L::mul(L::sub(power, far[0]), inverse);
    far[2] = L::mul(L::fma(far[1], L::real(-2), power), inverse);

    typename L::Real near[3];
    constexpr double series[] = {1.0 / 6480, 1.0 / 960, 1.0 / 168, 1.0 / 36, 1.0 / 10, 1.0 / 4, 1.0 / 3};
    near[2] = L::real(series[0]);
    MVNSIM_UNROLL
    for (int term = 1; term < 7; ++term) near[2] = L::fma(near[2], t, L::real(series[term]));
    near[1] = L::mul(L::sub(power, L::mul(t, near[2])), L::real(0.5));
    near[0] = L::sub(power, L::mul(t, near[1]));

    auto factor = u;
    MVNSIM_UNROLL
    for (int k = 0; k < 3; ++k) {
      L::store(L::mul(factor, L::if_less(L::mul(t, t), L::real(0x1p-10), near[k], far[k])),
               out + (k * dim + variable) * out_pitch + first);
      factor = L::mul(factor, u);
    }
  }
};

}  // namespace mvnsim
