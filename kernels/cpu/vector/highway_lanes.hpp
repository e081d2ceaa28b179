// The lane types of a CPU vector. single_lanes.hpp has the same interface for one value.
#pragma once

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstdint>

#include "mvnsim/config.hpp"

static_assert((HWY_TARGET & (MVNSIM_HWY_TARGETS)) != 0,
              "Highway chose another instruction set than the build asked for");
static_assert(HWY_NATIVE_FMA, "without a fused multiply-add the results would have other bits");

HWY_BEFORE_NAMESPACE();

namespace mvnsim::cpu::MVNSIM_ISA {

namespace hn = hwy::HWY_NAMESPACE;

template <class T, int Most = 64>
struct Lanes {
  using Scalar = T;
  using Tag = hn::CappedTag<T, Most>;
  using BitsTag = hn::RebindToUnsigned<Tag>;
  using Real = hn::Vec<Tag>;
  using Bits = hn::Vec<BitsTag>;
  static constexpr int count = hn::MaxLanes(Tag());

  static MVNSIM_INLINE Real real(T value) { return hn::Set(Tag(), value); }
  static MVNSIM_INLINE Bits bits(hn::TFromD<BitsTag> value) { return hn::Set(BitsTag(), value); }
  static MVNSIM_INLINE Real as_real(Bits a) { return hn::BitCast(Tag(), a); }
  static MVNSIM_INLINE Bits as_bits(Real a) { return hn::BitCast(BitsTag(), a); }
  template <int Count>
  static MVNSIM_INLINE Bits shift_right(Bits a) {
    return hn::ShiftRight<Count>(a);
  }
  template <int Count>
  static MVNSIM_INLINE Bits shift_left(Bits a) {
    return hn::ShiftLeft<Count>(a);
  }
  static MVNSIM_INLINE Real from_unsigned(Bits a) { return hn::ConvertTo(Tag(), a); }

  static MVNSIM_INLINE Real add(Real a, Real b) { return hn::Add(a, b); }
  static MVNSIM_INLINE Real sub(Real a, Real b) { return hn::Sub(a, b); }
  static MVNSIM_INLINE Real mul(Real a, Real b) { return hn::Mul(a, b); }
  static MVNSIM_INLINE Real div(Real a, Real b) { return hn::Div(a, b); }
  static MVNSIM_INLINE Real min(Real a, Real b) { return hn::Min(a, b); }
  static MVNSIM_INLINE Real fma(Real a, Real b, Real c) { return hn::MulAdd(a, b, c); }
  static MVNSIM_INLINE Real sqrt(Real a) { return hn::Sqrt(a); }
  static MVNSIM_INLINE Real moderate_div(Real a, Real b) { return div(a, b); }
  static MVNSIM_INLINE Real moderate_sqrt(Real a) { return sqrt(a); }
  static MVNSIM_INLINE Real if_less(Real a, Real b, Real yes, Real no) { return hn::IfThenElse(hn::Lt(a, b), yes, no); }
  static MVNSIM_INLINE bool any_nan(Real a) { return !hn::AllTrue(Tag(), hn::Eq(a, a)); }

  static MVNSIM_INLINE Real load(const T* from) { return hn::LoadU(Tag(), from); }
  /// For a value that is used twice, which the compiler would otherwise load once for each use.
  static MVNSIM_INLINE Real load_once(const T* from) {
    Real a = load(from);
#if HWY_ARCH_X86
    asm("" : "+v"(a.raw));
#endif
    return a;
  }
  static MVNSIM_INLINE Real load_floats(const float* from) {
    return hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<float, Tag>(), from));
  }
  static MVNSIM_INLINE void store(Real a, T* to) { hn::StoreU(a, Tag(), to); }
  /// Stores around the caches, to an aligned address. end_streams() must follow before anyone reads it.
  static MVNSIM_INLINE void stream(Real a, T* to) { hn::Stream(a, Tag(), to); }
  static MVNSIM_INLINE void end_streams() { hwy::FlushStream(); }

  /// Reads the first P columns of `count` rows. Below four columns the rows must be adjacent.
  template <int P>
  static MVNSIM_INLINE void load_columns(Real (&c)[P], const T* from, Index pitch) {
    constexpr Tag d;
    if constexpr (P == 1) {
      c[0] = load(from);
    } else if constexpr (P == 2) {
      hn::LoadInterleaved2(d, from, c[0], c[1]);
    } else if constexpr (P == 3) {
      hn::LoadInterleaved3(d, from, c[0], c[1], c[2]);
    } else {
      static_assert(P == 4);
      gather_columns(c, [=](int row) __attribute__((always_inline)) { return from + row * pitch; });
    }
  }

  /// Reads four columns of `count` rows, of which row i starts at start_of(i).
  template <class StartOf>
  static MVNSIM_INLINE void gather_columns(Real (&c)[4], const StartOf& start_of) {
    MVNSIM_UNROLL
    for (int k = 0; k < 4; ++k) c[k] = load_blocks(Tag(), start_of, k % block, k / block * block);
    transpose_blocks(c);
  }

  /// The inverse of load_columns.
  template <int P>
  static MVNSIM_INLINE void store_columns(Real (&c)[P], T* to, Index pitch) {
    constexpr Tag d;
    if constexpr (P == 1) {
      store(c[0], to);
    } else if constexpr (P == 2) {
      hn::StoreInterleaved2(c[0], c[1], d, to);
    } else if constexpr (P == 3) {
      hn::StoreInterleaved3(c[0], c[1], c[2], d, to);
    } else {
      static_assert(P == 4);
      transpose_blocks(c);
      if constexpr (block == 2 && count == 4) {
        // Stores are the bottleneck here, so two more shuffles a pair pay for making whole rows.
        MVNSIM_UNROLL
        for (int k = 0; k < 2; ++k) {
          store(hn::ConcatLowerLower(d, c[k + 2], c[k]), to + k * pitch);
          store(hn::ConcatUpperUpper(d, c[k + 2], c[k]), to + (k + 2) * pitch);
        }
      } else {
        MVNSIM_UNROLL
        for (int k = 0; k < P; ++k) store_blocks(d, c[k], to + k % block * pitch + k / block * block, block * pitch);
      }
    }
  }

 private:
  // Shuffles are cheap only within 128-bit blocks, so the loads and stores themselves move whole blocks.
  static constexpr int block = 16 / sizeof(T);

  template <class D, class StartOf>
  static MVNSIM_INLINE hn::Vec<D> load_blocks(D d, const StartOf& start_of, int row, int col) {
    if constexpr (hn::MaxLanes(D()) == block) {
      return hn::LoadU(d, start_of(row) + col);
    } else {
      constexpr hn::Half<D> half;
      constexpr int skip = hn::MaxLanes(half);
      return hn::Combine(d, load_blocks(half, start_of, row + skip, col), load_blocks(half, start_of, row, col));
    }
  }

  template <class D>
  static MVNSIM_INLINE void store_blocks(D d, hn::Vec<D> a, T* to, Index step) {
    if constexpr (hn::MaxLanes(D()) == block) {
      hn::StoreU(a, d, to);
    } else {
      constexpr hn::Half<D> half;
      constexpr Index skip = hn::MaxLanes(half) / block;
      store_blocks(half, hn::LowerHalf(half, a), to, step);
      store_blocks(half, hn::UpperHalf(half, a), to + skip * step, step);
    }
  }

  static MVNSIM_INLINE void interleave(Real& a, Real& b) {
    const Real lower = hn::InterleaveLower(Tag(), a, b);
    b = hn::InterleaveUpper(Tag(), a, b);
    a = lower;
  }

  static MVNSIM_INLINE void transpose_blocks(Real (&c)[4]) {
    if constexpr (block == 4) {
      interleave(c[0], c[2]);
      interleave(c[1], c[3]);
    }
    interleave(c[0], c[1]);
    interleave(c[2], c[3]);
  }
};

/// Philox's words, one row in each 32-bit lane.
///
/// The one shuffle that gathers the high halves of the products also exchanges the middle lanes of each 128-bit block.
/// That does no harm: they next meet the low halves of the round before, which are in that same order. The last
/// round shuffles its low halves too, so that after an even number of rounds all four words are back in order.
struct Words {
  using Tag = hn::ScalableTag<std::uint32_t>;
  using Word = hn::Vec<Tag>;
  struct Product {
    Word high;
    Word low;
  };
  static constexpr int count = hn::MaxLanes(Tag());

  static MVNSIM_INLINE Word word(std::uint32_t value) { return hn::Set(Tag(), value); }

  static MVNSIM_INLINE Product multiply(Word a, std::uint32_t b, bool last_round) {
    const Word even = hn::BitCast(Tag(), hn::MulEven(a, word(b)));
    const Word odd = hn::BitCast(Tag(), hn::MulEven(hn::Reverse2(Tag(), a), word(b)));
    return {shuffle<1, 3, 1, 3>(even, odd), last_round ? shuffle<0, 2, 0, 2>(even, odd) : hn::Mul(a, word(b))};
  }

  /// The rows from `first` on, in the lanes from which bits() takes them for type T.
  template <class T>
  static MVNSIM_INLINE Word rows(std::uint32_t first) {
    alignas(Word) std::uint32_t order[count];
    MVNSIM_UNROLL
    for (int i = 0; i < count; ++i) order[i] = sizeof(T) == 4 ? i : i / 4 * 2 + i % 2 + i % 4 / 2 * (count / 2);
    return hn::Add(hn::Load(Tag(), order), word(first));
  }

  /// Word `which` of each row's counter. Words 1 and 3 first meet high halves, and so start in their order.
  template <class T>
  static MVNSIM_INLINE Word load(const std::uint32_t* from, int which) {
    Word words = hn::LoadU(Tag(), from);
    if (sizeof(T) == 8) words = hn::TableLookupLanes(words, hn::IndicesFromVec(Tag(), rows<T>(0)));
    return which % 2 == 0 ? words : shuffle<0, 2, 1, 3>(words, words);
  }

  static MVNSIM_INLINE Lanes<float>::Bits bits(Word a) { return a; }

  /// Joins the words of the first or second half of the rows.
  static MVNSIM_INLINE Lanes<double>::Bits bits(Word low, Word high, int half) {
    const Word joined = half == 0 ? hn::InterleaveLower(Tag(), low, high) : hn::InterleaveUpper(Tag(), low, high);
    return hn::BitCast(Lanes<double>::BitsTag(), joined);
  }

 private:
  /// Lanes A and B of each block of `a`, then lanes C and D of that block of `b`. Highway 1.0 has no such operation.
  template <int A, int B, int C, int D>
  static MVNSIM_INLINE Word shuffle(Word a, Word b) {
    constexpr hn::Rebind<float, Tag> floats;
    const auto x = hn::BitCast(floats, a).raw;
    const auto y = hn::BitCast(floats, b).raw;
#if HWY_TARGET == HWY_AVX2
    const auto mixed = _mm256_shuffle_ps(x, y, _MM_SHUFFLE(D, C, B, A));
#elif HWY_ARCH_X86
    const auto mixed = _mm512_shuffle_ps(x, y, _MM_SHUFFLE(D, C, B, A));
#else
    const auto mixed = __builtin_shufflevector(x, y, A, B, C + 4, D + 4);
#endif
    return hn::BitCast(Tag(), Lanes<float>::Real{mixed});
  }
};

}  // namespace mvnsim::cpu::MVNSIM_ISA

HWY_AFTER_NAMESPACE();
