// The commands. Each prints its result, or throws.
#pragma once

#include "host/cli/options.hpp"

namespace mvnsim::cli {

void run_info(const Options& options);
void run_sample(const Options& options);
void run_logpdf(const Options& options);
void run_wishart(const Options& options);
void run_statistics(const Options& options);
void run_clt(const Options& options);
void run_study(const Options& options);
void run_check(const Options& options);
void run_bench(const Options& options);

}  // namespace mvnsim::cli
