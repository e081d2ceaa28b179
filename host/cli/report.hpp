// A command's result: one JSON object, printed as it is or as a readable table.
#pragma once

#include <nlohmann/json.hpp>

#include "host/cli/options.hpp"
#include "host/results/fields.hpp"
#include "mvnsim/mvnsim.hpp"

namespace mvnsim::cli {

using Report = nlohmann::ordered_json;

/// A readable table shows this much of a vector or matrix.
inline constexpr std::size_t max_shown = 8;

Report to_report(VectorView<const double> values);
Report to_report(MatrixView<const double> values);
Report to_report(const DeviceInfo& device);

void add_fields(Report& report, const results::Fields& fields);

/// Adds what is needed to repeat a computation.
void add_provenance(Report& report, Device device, const char* dtype, std::optional<std::uint64_t> seed);

/// One line.
std::string json_text(const Report& report);

/// To standard output, unless `-o -` has claimed it.
void print(const Report& report, const Options& options, int record_digits = 3);

template <class Real>
inline constexpr const char* dtype_name = sizeof(Real) == 4 ? "f32" : "f64";

}  // namespace mvnsim::cli
