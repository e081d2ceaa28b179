// probability and risk.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <limits>

#include "host/check/agreement.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/job.hpp"
#include "host/cli/output.hpp"
#include "host/cli/parameters.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cli/variable_names.hpp"
#include "host/io/cells.hpp"
#include "host/io/names.hpp"
#include "host/results/clt_json.hpp"

namespace mvnsim::cli {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index largest_count = Index{1} << 62;

double number_or_infinity(std::string_view text, const std::string& option) {
  const double value = io::parse_cell(io::trim(text)).value;
  return std::isinf(value) ? value : parse_number(text, option);
}

/// A value for each variable. Those that the text does not name get `otherwise`.
std::vector<double> by_variable(const std::string& text, double otherwise, const Job<double>& job,
                                const std::string& option, const Options& options) {
  const Index p = job.normal.dim();
  std::vector<double> values(p, otherwise);
  if (text.empty()) return values;
  if (std::error_code ignored; std::filesystem::exists(text, ignored)) {
    refuse_overwriting(text, options);
    std::vector<std::string> names = job.names;
    return read_mean(text, p, names, "the distribution");
  }
  const std::vector<std::string> items = io::split(text, ',');
  if (!text.contains('=')) {
    if (items.size() != 1 && std::ssize(items) != p) {
      throw InvalidArgument(fmt::format("{} has {} values, but there are {} variables", option, items.size(), p));
    }
    for (Index j = 0; j < p; ++j)
      values[j] = number_or_infinity(items[j % items.size()], "each of " + option + ", unless it is a file,");
    return values;
  }
  const std::vector<std::string> names = names_or_numbered(job.names, p);
  std::vector<bool> seen(p);
  for (const std::string& item : items) {
    const std::size_t sign = item.rfind('=');
    if (sign == std::string::npos) throw InvalidArgument(fmt::format("{} has '{}' among its NAME=VALUE", option, item));
    for (const Index j : io::select(names, p, item.substr(0, sign), "the distribution", "variable")) {
      if (seen[j]) throw InvalidArgument(fmt::format("{} has {} twice", option, names[j]));
      seen[j] = true;
      values[j] = number_or_infinity(item.substr(sign + 1), "the value of " + names[j]);
    }
  }
  return values;
}

/// A short run on the card must give what it gives on the CPU, with the same factor.
template <class Run>
void confirm(const Normal<double>& normal, const char* what, Run run) {
  if (normal.device().is_cpu()) return;
  const double ours = run(normal.on(Device::cpu()));
  require_close(run(normal), ours, 1e-12 * std::abs(ours), normal.device(), [&] { return what; });
}

}  // namespace

void run_probability(const Options& options) {
  Output output(options, Output::Kind::report);
  const auto job = Job<double>::open(options, output.device());
  const std::vector<double> lower = by_variable(options.lower, -infinity, job, "--lower", options);
  const std::vector<double> upper = by_variable(options.upper, infinity, job, "--upper", options);
  const ProbabilityOptions how{
      number_or_infinity(options.tolerance, "--tolerance"),
      number_or_infinity(options.relative_tolerance, "--relative-tolerance"),
      static_cast<Index>(parse_whole_number(options.max_points, "--max-points", largest_count)), choose_seed(options)};
  const Probability found = probability(job.normal, lower, upper, how);
  confirm(job.normal, "the logarithm of a first estimate", [&](const Normal<double>& normal) {
    return probability(normal, lower, upper, {infinity, infinity, 0, how.seed}).log_value;
  });
  if (!found.converged)
    note(fmt::format("the tolerance was not reached with {} points; --max-points allows more", found.n));
  output.finish({{"value", found.value},
                 {"se", found.se},
                 {"log_value", found.log_value},
                 {"relative_se", found.relative_se},
                 {"n", found.n},
                 {"converged", found.converged}},
                {}, how.seed);
}

void run_risk(const Options& options) {
  Output output(options, Output::Kind::report);
  const auto job = Job<double>::open(options, output.device());
  const std::vector<double> weights = by_variable(options.weights, 0, job, "--weights", options);
  RiskOptions how{.level = parse_number(options.level, "--level"), .seed = choose_seed(options)};
  if (!options.count.empty()) how.n = static_cast<Index>(parse_whole_number(options.count, "-n", largest_count));
  const double df = options.df.empty() ? infinity : parse_number(options.df, "--df");
  const auto run = [&](const Normal<double>& normal, RiskOptions settings) {
    return std::isinf(df) ? portfolio_risk(normal, weights, settings)
                          : portfolio_risk(StudentT<double>(df, normal), weights, settings);
  };
  const Risk found = run(job.normal, how);
  confirm(job.normal, "a quantile of the first losses",
          [&](const Normal<double>& normal) { return run(normal, {0.9, 10000, how.seed}).value_at_risk.value; });
  if (df <= 2)
    note(df <= 1 ? "the expected shortfall is infinite for df up to 1"
                 : "the expected shortfall has no standard error for df up to 2");
  Report report{{"value_at_risk", results::as_json(found.value_at_risk)},
                {"expected_shortfall", results::as_json(found.expected_shortfall)},
                {"level", how.level},
                {"n", how.n}};
  if (!std::isinf(df)) report["df"] = df;
  output.finish(std::move(report), {}, how.seed);
}

}  // namespace mvnsim::cli
