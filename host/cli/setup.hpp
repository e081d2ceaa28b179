// From the options that commands share to a device, a seed and a distribution.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/cli/options.hpp"
#include "host/cli/report.hpp"
#include "mvnsim/mvnsim.hpp"

namespace mvnsim::cli {

/// Also sets the number of threads, and says why if `auto` takes the CPU. The ranks on a node divide its cards and
/// processors.
Device open_device(const Options& options);

std::optional<std::uint64_t> given_seed(const Options& options);
std::uint64_t fresh_seed();
/// The one given, or the root's fresh one.
std::uint64_t choose_seed(const Options& options);

/// The number of -n.
Index parse_count(const Options& options);
/// Of the seed and --first. Throws InvalidArgument if `count` items from there pass the end of the sequence.
Position choose_position(const Options& options, Index count);
inline Position start_of(Range share, Position all) { return {all.seed, all.first + share.begin}; }

/// Whether other processes, now or later, have a part in this job.
bool is_divided(const Options& options);

template <class Real>
Report checksums_of(const Normal<Real>& normal);

/// Throws InvalidArgument if -o names this file.
void refuse_overwriting(const std::string& input, const Options& options);
/// The same for every file that the options name.
void refuse_overwriting(const Options& options);

/// Throws InvalidArgument unless the options name exactly one of the two.
void require_distribution_or_data(const Options& options);

/// x1, x2 and so on stand in for missing names.
std::vector<std::string> names_or_numbered(std::vector<std::string> names, Index count, std::string_view stem = "x");

template <class Item>
std::vector<Item> picked(const std::vector<Item>& items, const std::vector<Index>& places) {
  std::vector<Item> some;
  some.reserve(places.size());
  for (const Index i : places) some.push_back(items[i]);
  return some;
}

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

/// The names of a square matrix's entries, row by row.
std::vector<std::string> entry_names(const std::vector<std::string>& names, const std::string& prefix);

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
