#include "host/bench/cases.hpp"

#include <algorithm>

#include "host/check/family_trials.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::bench {

namespace {

std::vector<std::string> known_operations() {
  std::vector<std::string> known{"sample", "logpdf",  "moments",        "sample_to_host",
                                 "factor", "wishart", "wishart_logpdf", "clt"};
  known.append_range(reference::family_operations);
  return known;
}

std::vector<Index> default_dimensions(const std::string& operation, bool quick) {
  if (Case{operation, 1, false}.is_of_family()) return quick ? std::vector<Index>{5} : std::vector<Index>{5, 20, 100};
  if (operation == "wishart")
    return quick ? std::vector<Index>{4, 16, 128} : std::vector<Index>{1, 2, 4, 8, 16, 32, 50, 128, 300};
  if (operation == "wishart_logpdf") return quick ? std::vector<Index>{16} : std::vector<Index>{4, 16, 128};
  if (operation == "clt") return quick ? std::vector<Index>{8} : std::vector<Index>{1, 2, 8, 17, 50, 128};
  if (quick) return {2, 8, 32, 128, 1024};
  return {1, 2, 3, 5, 8, 16, 17, 32, 50, 100, 128, 300, 1024, 2048};
}

/// By default one study is the centre, and the others differ from it in the parent, the dimension or the size.
void add_studies(std::vector<Case>& list, const Case& base, const Selection& selection) {
  const bool varies = base.p == 8 && !selection.quick && selection.parents.empty() && selection.sizes.empty();
  const std::vector<std::string> every_parent{"normal", "uniform",       "exponential", "lognormal",
                                              "t:5",    "bernoulli:0.3", "pareto:5",    "data"};
  const std::vector<std::string> centre{"exponential"};
  for (const std::string& parent : !selection.parents.empty() ? selection.parents : varies ? every_parent : centre) {
    for (const Index n : selection.sizes.empty() ? std::vector<Index>{1000} : selection.sizes) {
      list.push_back({base.operation, base.p, base.float32, parent, n});
    }
  }
  if (!varies) return;
  for (const Index n : {10, 1000000}) list.push_back({base.operation, base.p, base.float32, centre[0], n});
}

}  // namespace

bool Case::is_of_family() const { return std::ranges::contains(reference::family_operations, operation); }

std::vector<Case> cases(Device device, const Selection& selection) {
  const std::vector<std::string> known = known_operations();
  for (const std::string& operation : selection.operations) {
    if (!std::ranges::contains(known, operation)) {
      throw InvalidArgument("'" + operation + "' is not one of " + operation_names);
    }
  }
  const bool whole_grid = selection.operations.empty() && selection.dimensions.empty();
  // Unless asked for, the copy to the host is timed at one dimension, the factoring only where it takes time, and whole
  // matrices only where their reference does not.
  const auto wanted = [&](const Case& candidate) {
    if (!selection.dtype.empty() && selection.dtype != candidate.dtype()) return false;
    if (candidate.is_of_family() && (candidate.float32 || candidate.p > max_box_dim)) return false;
    if (!selection.operations.empty()) return std::ranges::contains(selection.operations, candidate.operation);
    if (candidate.operation == "sample_to_host") return whole_grid && !device.is_cpu() && candidate.p == 8;
    if (candidate.operation == "factor") return whole_grid && !candidate.float32 && candidate.p >= 1024;
    return candidate.p <= 300 ||
           !(candidate.operation.starts_with("wishart") || candidate.operation == "clt" || candidate.is_of_family());
  };

  std::vector<Case> list;
  for (const bool float32 : {false, true}) {
    for (const std::string& operation : known) {
      for (const Index p :
           selection.dimensions.empty() ? default_dimensions(operation, selection.quick) : selection.dimensions) {
        const Case candidate{operation, p, float32};
        if (wanted(candidate)) operation == "clt" ? add_studies(list, candidate, selection) : list.push_back(candidate);
      }
    }
  }
  std::ranges::stable_sort(list, {}, &Case::p);
  return list;
}

Index default_values(Device device) {
  if (device.is_cpu()) return Index{1} << 24;
  if (device.info().id == "cuda-emulated") return Index{1} << 14;
  return std::min(Index{1} << 28, static_cast<Index>(device.info().memory_bytes / 32));
}

}  // namespace mvnsim::bench
