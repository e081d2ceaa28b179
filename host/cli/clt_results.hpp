// The results of `clt` and `study`, as they and `merge` report them.
#pragma once

#include <string>

#include "host/cli/report.hpp"
#include "host/cluster/ledger.hpp"

namespace mvnsim::cli {

/// Refuses a bad name for -o before the work.
void check_result_file(const std::string& path);

/// Adds the time, the check and the provenance.
void conclude(Report& report, const cluster::Ledger& ledger);

/// Prints a complete study, and writes the file of -o. JSON gets the whole report. CSV gets a line for each size or
/// scenario, with a column for each estimate and for its error.
void report_results(const cluster::Ledger& ledger, const Options& options);

}  // namespace mvnsim::cli
