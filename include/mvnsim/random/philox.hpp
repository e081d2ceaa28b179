// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), the source of every random bit.
#pragma once

#include <cstdint>

#include "mvnsim/config.hpp"

#ifdef __CUDACC__
#include <curand_kernel.h>
#endif

namespace mvnsim::random {

/// The second word of the counter. Each use of random numbers has its own, so no two uses share bits.
enum class Purpose : std::uint32_t {
  normals = 0,            ///< The standard normals of a draw.
  probes = 1,             ///< Test vectors of the condition estimate and of the CPU check.
  wishart = 2,            ///< The Bartlett factor of a Wishart matrix.
  inverse_wishart = 3,    ///< The same for an inverse Wishart matrix.
  normal_statistics = 4,  ///< The mean and covariance of a normal sample, from their exact law.
  parents = 5,            ///< The variates behind a sample's observations.
  null_samples = 6,       ///< The normal samples from which a test's p-value is simulated.
  scrambling = 7,         ///< The scrambling of Sobol points.
  truncation = 8,         ///< The proposals for a truncated draw.
  factors = 9,            ///< The common factors of a low-rank draw.
  student = 10,           ///< The χ variate of a Student t draw.
};

/// Replaces each of K counters by its four random words. The K are independent, which hides their latency.
template <class Words, int K>
MVNSIM_INLINE void philox(typename Words::Word (&counters)[K][4], std::uint64_t seed) {
  auto key0 = static_cast<std::uint32_t>(seed);
  auto key1 = static_cast<std::uint32_t>(seed >> 32);
#ifdef __CUDA_ARCH__
  MVNSIM_UNROLL
  for (auto& c : counters) {
    const uint4 words = curand_Philox4x32_10(make_uint4(c[0], c[1], c[2], c[3]), make_uint2(key0, key1));
    c[0] = words.x;
    c[1] = words.y;
    c[2] = words.z;
    c[3] = words.w;
  }
#else
  constexpr int rounds = 10;
  MVNSIM_UNROLL
  for (int round = 0; round < rounds; ++round) {
    MVNSIM_UNROLL
    for (auto& c : counters) {
      const auto [high0, low0] = Words::multiply(c[0], 0xD2511F53U, round == rounds - 1);
      const auto [high1, low1] = Words::multiply(c[2], 0xCD9E8D57U, round == rounds - 1);
      c[0] = high1 ^ (c[1] ^ Words::word(key0));
      c[1] = low1;
      c[2] = high0 ^ (c[3] ^ Words::word(key1));
      c[3] = low0;
    }
    key0 += 0x9E3779B9U;
    key1 += 0xBB67AE85U;
  }
#endif
}

/// Lays out the counter of one block of one row.
template <class Words>
MVNSIM_INLINE void set_counter(typename Words::Word (&counter)[4], std::uint32_t block, Purpose purpose,
                               typename Words::Word row_low, std::uint32_t row_high) {
  counter[0] = Words::word(block);
  counter[1] = Words::word(static_cast<std::uint32_t>(purpose));
  counter[2] = row_low;
  counter[3] = Words::word(row_high);
}

}  // namespace mvnsim::random
