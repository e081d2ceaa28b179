// What is benchmarked. `mvnsim bench` and the Google Benchmark program both take their cases from here.
#pragma once

#include <string>
#include <vector>

#include "mvnsim/device.hpp"

namespace mvnsim::bench {

inline constexpr const char* operation_names =
    "sample, logpdf, moments, sample_to_host, factor, wishart, wishart_logpdf, clt, gradient, student, truncated, "
    "low_rank, batch, probability, expect and risk";

struct Case {
  std::string operation;
  Index p;
  bool float32;
  std::string parent{};  ///< Of a CLT study, with its sample size.
  Index n = 0;

  /// Whether it is one of reference::family_operations.
  [[nodiscard]] bool is_of_family() const;
  [[nodiscard]] const char* dtype() const { return float32 ? "f32" : "f64"; }
};

/// An empty member stands for the default.
struct Selection {
  bool quick = false;
  std::vector<std::string> operations{};
  std::vector<Index> dimensions{};
  std::string dtype{};
  std::vector<std::string> parents{};
  std::vector<Index> sizes{};
};

/// Cases of one dimension are adjacent. Throws InvalidArgument for an unknown operation.
std::vector<Case> cases(Device device, const Selection& selection);

/// Array elements a run: far more than the device's caches hold, and enough to hide a launch.
Index default_values(Device device);

}  // namespace mvnsim::bench
