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
void run_merge(const Options& options);
void run_fit(const Options& options);
void run_hotelling(const Options& options);
void run_condition(const Options& options);
void run_marginal(const Options& options);
void run_affine(const Options& options);
void run_entropy(const Options& options);
void run_kl(const Options& options);
void run_independence(const Options& options);
void run_pca(const Options& options);
void run_ellipsoid(const Options& options);
void run_normality(const Options& options);
void run_outliers(const Options& options);
void run_boxcox(const Options& options);
void run_transform(const Options& options);
void run_repair(const Options& options);
void run_probability(const Options& options);
void run_risk(const Options& options);
void run_plot(const Options& options);
void run_check(const Options& options);
void run_bench(const Options& options);

}  // namespace mvnsim::cli
