// The distribution that a command works on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/cli/options.hpp"
#include "host/cli/report.hpp"
#include "mvnsim/mvnsim.hpp"

namespace mvnsim::cli {

template <class Real>
Report checksums_of(const Normal<Real>& normal);

/// Adds the dimension, the rank and any names.
template <class Real>
void describe(Report& report, const Normal<Real>& normal, const std::vector<std::string>& names) {
  report["p"] = normal.dim();
  report["rank"] = normal.rank();
  if (const auto smallest = normal.smallest_eigenvalue()) report["smallest_eigenvalue"] = *smallest;
  if (!names.empty()) report["names"] = names;
}

/// Says where the distribution has less variation than its matrix or the type may suggest.
template <class Real>
void note_lost_directions(const Normal<Real>& normal, const std::string& source);

/// The distribution that the options name, on their device, with the CPU check if that is not the CPU. All
/// ranks get the root's factor.
template <class Real>
struct Job {
  static Job open(const Options& options, std::optional<Device> device = std::nullopt, Index largest_dim = max_dim);

  /// How many rows of a chunk to check, so that the check costs little whatever the dimension.
  [[nodiscard]] Index rows_to_check() const;
  void describe(Report& report) const { cli::describe(report, normal, names); }
  /// Adds the timing, the check and the provenance.
  void conclude(Report& report, double rows, double seconds, std::optional<std::uint64_t> seed) const;

  Normal<Real> normal;
  std::vector<std::string> names;
  std::optional<CpuCheck<Real>> check;
};

}  // namespace mvnsim::cli
