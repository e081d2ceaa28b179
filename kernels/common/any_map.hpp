// The functors that the back ends can launch. They are only named here, so that a change to one rebuilds little.
#pragma once

#include <variant>

namespace mvnsim {

template <class Real>
struct CopyValues;
template <class Real>
struct TestSupport;
struct AddRows;
struct MarkFinite;
struct WrapSamples;
template <class From, class To>
struct AdjustRows;
struct SumRows;
template <class Real>
struct SumGroups;
template <class Real>
struct ConcludeDensities;
template <class Real>
struct StudentDensities;
struct ProposeUniforms;
struct TakeAccepted;

struct PairSums;
struct BoxCoxTerms;
struct Logarithms;
struct AddTerms;
struct SobolPoints;
struct GenzWeights;

/// A functor for the length of one call.
template <class Functor>
struct Passed {
  Passed(const Functor& given) : functor(&given) {}  // NOLINT(google-explicit-constructor)
  const Functor* functor;
};

template <class... Functors>
using OneOf = std::variant<Passed<Functors>...>;

/// As maps.hpp describes them.
template <class Real>
using AnyMap = OneOf<CopyValues<Real>, TestSupport<Real>, AddRows, MarkFinite, WrapSamples, AdjustRows<double, Real>,
                     AdjustRows<float, double>, SumRows, SumGroups<Real>, ConcludeDensities<Real>,
                     StudentDensities<Real>, ProposeUniforms, TakeAccepted>;

/// As lane_maps.hpp describes them.
using AnyLaneMap = OneOf<PairSums, BoxCoxTerms, Logarithms, AddTerms, SobolPoints, GenzWeights>;

}  // namespace mvnsim
