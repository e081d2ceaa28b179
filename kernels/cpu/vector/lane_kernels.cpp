// Compiled once for each instruction set, under the rules of instruction_set.cpp.
#include "kernels/cpu/lane_kernels.hpp"

#include "kernels/common/integration_maps.hpp"
#include "kernels/common/lane_maps.hpp"
#include "kernels/common/maps.hpp"
#include "kernels/common/row_maps.hpp"
#include "kernels/cpu/vector/group_lanes.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {
namespace {

using Group = GroupLanes<double>;

/// The normal's tails are long chains of dependent operations, and their rows have a multiple of this many vectors.
template <class Functor>
inline constexpr int vectors_at_once =
    std::is_same_v<Functor, GenzWeights> || std::is_same_v<Functor, SobolPoints> ? 4 : group_vectors;

/// The last vector overlaps the one before it, which only writes the same values again.
template <class Functor>
void run_lanes(const Functor& shared, Index row, Index begin, Index end) {
  constexpr Index lanes = Lanes<double>::count;
  const Functor functor = shared;
  Index first = begin;
  using Wide = GroupLanes<double, vectors_at_once<Functor>>;
  for (; first + Wide::count <= end; first += Wide::count) functor.template run<Wide>(row, first);
  if (end - begin >= lanes) {
    for (; first < end; first += lanes) functor.template run<Lanes<double>>(row, smaller(first, end - lanes));
  } else if constexpr (lanes > 1) {
    for (; first < end; ++first) functor.template run<OwnLane<double>>(row, first);
  }
}

template <class... Functors>
constexpr LaneMapKernels<OneOf<Functors...>> map_kernels(const OneOf<Functors...>* /*which*/) {
  return {LaneMapKernel<Functors>{run_lanes<Functors>}...};
}

template <class Functor>
void run_plain(const Functor& shared, Index begin, Index end) {
  // A copy of its own, which no store can alias, stays in registers.
  const Functor functor = shared;
  for (Index i = begin; i < end; ++i) functor(i);
}

template <class... Functors>
constexpr MapKernels<OneOf<Functors...>> plain_kernels(const OneOf<Functors...>* /*which*/) {
  return {MapKernel<Functors>{run_plain<Functors>}...};
}

void update_and_multiply(double* strip, Index left, Index begin, Index end, const double* v, const double* w,
                         const double* u, double* product) {
  auto sum = Group::real(0);
  const auto own_v = Group::load(v + left);
  const auto own_w = Group::load(w + left);
  for (Index i = begin; i < end; ++i) {
    // Without an fma the matrix stays symmetric to the last bit.
    const auto update = Group::add(Group::mul(Group::real(v[i]), own_w), Group::mul(Group::real(w[i]), own_v));
    const auto a = Group::sub(Group::load(strip + i * Group::count), update);
    Group::store(a, strip + i * Group::count);
    sum = Group::fma(a, Group::real(u[i]), sum);
  }
  Group::store(sum, product + left);
}

void reflect(double* strip, Index begin, Index end, const Reflections& shared) {
  const Reflections by = shared;
  Group::Real weights[Reflections::count];
  for (auto& weight : weights) weight = Group::real(0);
  for (Index i = begin; i < end; ++i) {
    const auto row = Group::load(strip + i * Group::count);
    MVNSIM_UNROLL
    for (int a = 0; a < Reflections::count; ++a) weights[a] = Group::fma(row, Group::real(by.u[a][i]), weights[a]);
  }
  MVNSIM_UNROLL
  for (int a = 0; a < Reflections::count; ++a) {
    MVNSIM_UNROLL
    for (int b = 0; b < a; ++b) weights[a] = Group::fma(weights[b], Group::real(by.overlap[a][b]), weights[a]);
    weights[a] = Group::mul(weights[a], Group::real(-by.tau[a]));
  }
  for (Index i = begin; i < end; ++i) {
    auto row = Group::load(strip + i * Group::count);
    MVNSIM_UNROLL
    for (int a = 0; a < Reflections::count; ++a) row = Group::fma(weights[a], Group::real(by.u[a][i]), row);
    Group::store(row, strip + i * Group::count);
  }
}

void rotate(double* strip, Index begin, Index end, const Rotation* rotation) {
  double* row = strip + begin * Group::count;
  auto x = Group::load(row);
  for (Index i = begin + 1; i < end; ++i, ++rotation, row += Group::count) {
    const auto c = Group::real(rotation->c);
    const auto s = Group::real(rotation->s);
    const auto minus_s = Group::real(-rotation->s);
    const auto y = Group::load(row + Group::count);
    Group::store(Group::fma(c, x, Group::mul(s, y)), row);
    x = Group::fma(minus_s, x, Group::mul(c, y));
  }
  Group::store(x, row);
}

void substitute(double* strip, Index size, const double* lower, Index pitch) {
  for (Index i = 0; i < size; ++i, lower += pitch) {
    auto sum = Group::real(0);
    for (Index k = 0; k < i; ++k) sum = Group::fma(Group::real(lower[k]), Group::load(strip + k * Group::count), sum);
    double* const row = strip + i * Group::count;
    Group::store(Group::div(Group::sub(Group::load(row), sum), Group::real(lower[i])), row);
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constant
extern constinit const LaneKernels lane_kernels{map_kernels(static_cast<const AnyLaneMap*>(nullptr)),
                                                plain_kernels(static_cast<const AnyMap<float>*>(nullptr)),
                                                plain_kernels(static_cast<const AnyMap<double>*>(nullptr)),
                                                Group::count,
                                                update_and_multiply,
                                                reflect,
                                                rotate,
                                                substitute};

}  // namespace mvnsim::cpu::MVNSIM_ISA
