// The course of `clt` and `study`, from their populations to a result or a shard.
#pragma once

#include <optional>
#include <vector>

#include "host/cli/parents.hpp"

namespace mvnsim::cli {

template <class Real>
struct StudyPopulation {
  NamedParent<Real> source;
  CltOptions wanted;  ///< The same for all but for the shifts. Its seed is not read.
  Report covariance_label{};
};

/// `shifts` is null for `clt`, and lists those of a study as they were given. Without a seed it takes the checkpoint's,
/// or a fresh one.
template <class Real>
void run_populations(const Options& options, const std::vector<StudyPopulation<Real>>& populations,
                     const Report& shifts, std::optional<std::uint64_t> seed);

}  // namespace mvnsim::cli
