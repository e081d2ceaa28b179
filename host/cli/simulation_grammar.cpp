// The grammar and help of the commands that draw, and of those that test and time a device.
#include "host/bench/cases.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/grammar.hpp"

namespace mvnsim::cli {
namespace {

void add_parent_options(CLI::App& command, Options& options) {
  add_distribution_options(command, options);
  command
      .add_option("--parent", options.parent,
                  "normal (default), uniform, exponential, lognormal, t:DF, bernoulli:Q, pareto:ALPHA, or data:FILE, "
                  "which resamples a table's rows and needs no --cov")
      ->type_name("NAME");
  command.add_option("--replicates", options.replicates, "The number of samples of each size, such as 1e5")
      ->type_name("R")
      ->required();
  add_table_options(command, options);
  add_seed_option(command, options);
}

void define_wishart(CLI::App& app, Options& options) {
  CLI::App& wishart =
      add_command(app, options, "wishart", "Draw Wishart matrices, or evaluate their log-density", run_wishart,
                  "The parameters are SciPy's. A .npy file has the shape (n, p, p), and CSV has a matrix on each\n"
                  "line. Without -o it reports the draws' mean, in constant memory.\n\n"
                  "Examples:\n"
                  "  mvnsim wishart --scale ar1:4:0.5 --df 7.5 -n 1e6 --seed 7 -o matrices.npy\n"
                  "  mvnsim wishart --scale ar1:4:0.5 --df 7.5 --logpdf matrices.npy");
  wishart.add_option("--scale", options.covariance, "A CSV or .npy file, identity:P, ar1:P:RHO or equi:P:RHO")
      ->type_name("COV")
      ->required();
  wishart.add_option("--df", options.df, "Any number above p - 1; a smaller whole number gives singular matrices")
      ->type_name("DF")
      ->required();
  wishart.add_flag("--inverse", options.inverse, "The inverse Wishart distribution");
  wishart.add_option("-n", options.count, "The number of matrices, such as 1000 or 1e9")->type_name("N");
  wishart.add_option("--first", options.first, "The matrix of the seed's sequence to start at (default: 0)")
      ->type_name("I");
  add_seed_option(wishart, options);
  add_output_option(wishart, options, "the matrices, or their log-densities,");
  wishart.add_flag("--factors", options.factors, "Write each matrix's Cholesky factor in its place")->needs("--output");
  wishart.add_option("--logpdf", options.data, "Draw nothing, and evaluate the matrices of this file")
      ->type_name("FILE")
      ->excludes("-n", "--first", "--seed", "--factors");
  add_header_options(wishart, options);
  add_device_options(wishart, options, "f64");
}

void define_studies(CLI::App& app, Options& options) {
  const auto add_results_option = [&](CLI::App& command, const std::string& more) {
    command
        .add_option("-o,--output", options.output,
                    "Also write the results to .csv or .json; - is CSV on standard output" + more)
        ->type_name("FILE");
  };
  const auto add_cluster_options = [&](CLI::App& command) {
    command.add_option("--checkpoint", options.checkpoint, "Save the work here every few seconds, and resume from it")
        ->type_name("FILE");
    command.add_option("--shard", options.shard, "Do only part I of K, and write it to -o for `mvnsim merge`")
        ->type_name("I/K");
  };
  CLI::App& statistics =
      add_command(app, options, "statistics", "Write the mean and covariance of many samples", run_statistics,
                  "Each row is a sample's p means, then the p * p entries of its covariance.\n\n"
                  "Example:\n"
                  "  mvnsim statistics --cov ar1:3:0.5 --parent t:5 --size 50 --replicates 1e6 -o s.npy");
  statistics.add_option("--size", options.sizes, "The observations in a sample")->type_name("N")->required();
  add_parent_options(statistics, options);
  add_output_option(statistics, options, "a row for each sample");
  statistics.get_option("--output")->required();
  add_device_options(statistics, options, "f64");

  CLI::App& clt =
      add_command(app, options, "clt", "Measure how fast a sample's mean and covariance reach their limits", run_clt,
                  "In the table, 0.0512(7) is 0.0512 with the standard error 0.0007.\n\n"
                  "Examples:\n"
                  "  mvnsim clt --cov ar1:4:0.5 --parent exponential --sizes 10,100,1000 --replicates 1e5\n"
                  "  mvnsim clt --parent data:table.csv --columns 2-4 --sizes 20,200 --replicates 1e5");
  clt.add_option("--sizes", options.sizes, "The sample sizes, such as 10,100,1e6")->type_name("LIST")->required();
  add_parent_options(clt, options);
  clt.add_option("--alpha", options.alpha, "The test's level, and 1 less the ellipsoid's coverage (default: 0.05)")
      ->type_name("A");
  add_results_option(clt, "");
  add_cluster_options(clt);
  add_device_options(clt, options, "f64");

  CLI::App& study = add_command(app, options, "study", "Run a grid of scenarios from a TOML file", run_study,
                                "A study file:\n"
                                "  covariance = [\"identity:P\", \"ar1:P:0.9\"]   # or files\n"
                                "  p = [2, 5]\n"
                                "  parent = [\"normal\", \"lognormal\"]\n"
                                "  n = [20, 100]\n"
                                "  shift = [0, 0.5]   # Mahalanobis lengths, for the power of the T-squared test\n"
                                "  replicates = 1e5\n"
                                "  seed = 7\n\n"
                                "Examples:\n"
                                "  mvnsim study grid.toml -o results.csv\n"
                                "  mvnsim study grid.toml --dump 3:17 -o sample.csv");
  study.add_option("FILE", options.data, "The study's TOML file")->type_name("")->required();
  study.add_option("--replicates", options.replicates, "In place of the file's")->type_name("R");
  study.add_option("--seed", options.seed, "In place of the file's (default: a fresh one, which is reported)")
      ->type_name("S");
  study.add_option("--dump", options.dump, "Run nothing, and write the data of one sample; both count from 1")
      ->type_name("SCENARIO:REPLICATE");
  add_header_options(study, options);
  add_results_option(study, ". With --dump, write the sample to .csv or .npy");
  add_cluster_options(study);
  study.get_option("--dump")->excludes("--checkpoint", "--shard");
  add_device_options(study, options, "f64");

  CLI::App& merge = add_command(app, options, "merge", "Put the shards of a clt or study run together", run_merge,
                                "It reports what one undivided run would have, and needs none of that run's inputs.\n\n"
                                "Example:\n"
                                "  for i in 1 2 3; do mvnsim study grid.toml --seed 7 --shard $i/3 -o $i.shard; done\n"
                                "  mvnsim merge *.shard -o results.csv");
  merge.add_option("SHARDS", options.shard_files, "The files, in any order")->type_name("")->required();
  add_results_option(merge, "");
  add_report_options(merge, options);
}

}  // namespace

void define_simulation_commands(CLI::App& app, Options& options) {
  CLI::App& sample = add_command(app, options, "sample", "Draw from a multivariate normal", run_sample,
                                 "Without -o it reports the draws' mean and covariance, in constant memory.\n\n"
                                 "Examples:\n"
                                 "  mvnsim sample --cov ar1:32:0.9 -n 1e7 --seed 7 -o draws.npy\n"
                                 "  mvnsim sample --cov cov.csv --mean 1,2,3 -n 1e9");
  add_distribution_options(sample, options);
  sample.add_option("-n", options.count, "The number of draws, such as 1000 or 1e9")->type_name("N")->required();
  sample.add_option("--first", options.first, "The row of the seed's sequence to start at (default: 0)")
      ->type_name("ROW");
  add_seed_option(sample, options);
  add_output_option(sample, options, "the draws");
  add_device_options(sample, options, "f64");

  CLI::App& logpdf = add_command(app, options, "logpdf", "Evaluate the log-density at each row of a table", run_logpdf,
                                 "Columns are matched to the covariance by name where both have names.\n\n"
                                 "Examples:\n"
                                 "  mvnsim logpdf --cov ar1:32:0.9 draws.npy\n"
                                 "  mvnsim logpdf --cov cov.csv data.csv --columns 2-4 -o values.csv");
  logpdf.add_option("DATA", options.data, "A text table or .npy file, one point a row; - is standard input")
      ->type_name("")
      ->required();
  add_distribution_options(logpdf, options);
  add_table_options(logpdf, options);
  add_output_option(logpdf, options, "one value a row");
  add_device_options(logpdf, options, "f64");

  define_wishart(app, options);
  define_studies(app, options);
}

void define_device_commands(CLI::App& app, Options& options) {
  CLI::App& check = add_command(app, options, "check", "Test every operation of a device against a plain reference",
                                run_check, "Example:\n  mvnsim check --device cuda");
  add_seed_option(check, options);
  add_device_options(check, options, "both");

  CLI::App& bench = add_command(app, options, "bench", "Time each operation against the device's own limits", run_bench,
                                "Every result is checked. A value is one array element.\n\n"
                                "Examples:\n"
                                "  mvnsim bench --quick\n"
                                "  mvnsim bench --operations sample --dims 8,64 --dtype f32 --json");
  bench.add_flag("--quick", options.quick, "Fewer dimensions and repeats");
  bench.add_option("--operations", options.operations, std::string("Some of ") + mvnsim::bench::operation_names)
      ->type_name("LIST");
  bench.add_option("--dims", options.dimensions, "The dimensions, such as 8,64")->type_name("LIST");
  bench.add_option("--parents", options.parents, "The parents of clt, among which `data` resamples a table")
      ->type_name("LIST");
  bench.add_option("--sizes", options.sizes, "The sample sizes of clt (default: 1000)")->type_name("LIST");
  bench.add_option("--values", options.values, "Values a run (default: 2^24 on the CPU, 2^28 on a GPU)")
      ->type_name("N");
  add_device_options(bench, options, "both");

  add_report_options(add_command(app, options, "info", "Show the version and the devices", run_info, ""), options);
}

}  // namespace mvnsim::cli
