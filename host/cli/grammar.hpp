// The options that commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "host/cli/options.hpp"

namespace mvnsim::cli {

/// Checks the options, and under a launcher compares them among the ranks. Returns whether this process has work.
bool begin_command(const CLI::App& command, const Options& options);

inline CLI::App& add_command(CLI::App& app, Options& options, const char* name, const char* summary,
                             void (*run)(const Options&), const char* examples) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer(examples)->callback([&command, &options, run] {
    if (begin_command(command, options)) run(options);
  });
  return command;
}

inline void add_report_options(CLI::App& command, Options& options) {
  command.add_option("--threads", options.threads, "CPU threads (default: all); results do not depend on it")
      ->type_name("T");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
}

inline void add_device_options(CLI::App& command, Options& options, const char* default_dtype) {
  command.add_option("--device", options.device, "auto (default), cpu, cuda or cuda:N")
      ->type_name("DEVICE")
      ->transform([](const std::string& text) { return CLI::detail::to_lower(text); });
  command
      .add_option("--dtype", options.dtype,
                  std::string("The arithmetic and the output (default: ") + default_dtype + ")")
      ->transform(CLI::IsMember({"f64", "f32"}, CLI::ignore_case).description(""))
      ->transform(CLI::Transformer({{"float64", "f64"}, {"float32", "f32"}}, CLI::ignore_case).description(""))
      ->type_name("f64|f32");
  add_report_options(command, options);
}

inline void add_seed_option(CLI::App& command, Options& options) {
  command.add_option("--seed", options.seed, "From 0 to 2^64 - 1 (default: a fresh one, which is reported)")
      ->type_name("S");
}

inline void add_distribution_options(CLI::App& command, Options& options) {
  auto* covariance = command.add_option("--cov", options.covariance,
                                        "A CSV or .npy file, identity:P, ar1:P:RHO or equi:P:RHO; it may be singular");
  auto* mean = command.add_option("--mean", options.mean, "A file, or a list such as 1,2,3 (default: zero)");
  covariance->type_name("COV");
  mean->type_name("MEAN");
  command.add_option("--model", options.model, "The JSON of fit or condition, or any with the keys mean and cov")
      ->type_name("FILE")
      ->excludes(covariance)
      ->excludes(mean);
}

inline void add_output_option(CLI::App& command, Options& options, const std::string& what) {
  command.add_option("-o,--output", options.output, "Write " + what + " to .npy or .csv; - is CSV on standard output")
      ->type_name("FILE");
}

inline void add_header_options(CLI::App& command, Options& options) {
  command.add_flag_callback(
      "--header", [&] { options.has_header = true; }, "The table's first row is a header, even if it has numbers");
  command.add_flag_callback(
             "--no-header", [&] { options.has_header = false; }, "The table has no header")
      ->excludes("--header");
}

inline void add_table_options(CLI::App& command, Options& options) {
  command
      .add_option("--columns", options.columns, "Names, or numbers from 1, such as a,b or 1-4 (default: all numeric)")
      ->type_name("LIST");
  add_header_options(command, options);
}

/// The commands that draw, and those that test and time a device.
void define_simulation_commands(CLI::App& app, Options& options);
void define_device_commands(CLI::App& app, Options& options);
/// The commands that start from data or work on a model.
void define_analysis_commands(CLI::App& app, Options& options);

}  // namespace mvnsim::cli
