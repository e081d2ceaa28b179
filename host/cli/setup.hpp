// From the options that commands share to a device, a seed and a place in its sequence.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

/// Throws InvalidArgument if -o names this file.
void refuse_overwriting(const std::string& input, const Options& options);
/// The same for every file that the options name.
void refuse_overwriting(const Options& options);

/// Throws InvalidArgument unless the options name exactly one of the two.
void require_distribution_or_data(const Options& options);

}  // namespace mvnsim::cli
