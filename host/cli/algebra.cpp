// marginal, affine, condition, entropy, kl and independence.
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/job.hpp"
#include "host/cli/output.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/variable_names.hpp"
#include "host/io/cells.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

using Names = std::vector<std::string>;

struct Model {
  Model(const Options& options, Device device) : Model(Job<double>::open(options, device)) {}
  explicit Model(const Job<double>& job)
      : normal(job.normal), own_names(job.names), names(names_or_numbered(job.names, normal.dim())) {}

  [[nodiscard]] Variables select(std::string_view list) const {
    return once_each(io::select(names, normal.dim(), list, "the distribution", "variable"));
  }

  [[nodiscard]] Variables once_each(Variables chosen) const {
    std::vector<bool> seen(normal.dim());
    for (const Index j : chosen) {
      if (seen[j]) throw InvalidArgument(names[j] + " is chosen twice");
      seen[j] = true;
    }
    return chosen;
  }

  Normal<double> normal;
  Names own_names;  ///< Empty if it has none.
  Names names;
};

Report deviations(MatrixView<const double> cov) {
  Report list = Report::array();
  for (Index j = 0; j < cov.rows(); ++j) list.push_back(std::sqrt(cov(j, j)));
  return list;
}

/// What --model reads.
Report model_report(const Normal<double>& normal, const Names& names) {
  Report report{{"names", names},
                {"mean", to_report(normal.mean())},
                {"sd", deviations(normal.covariance())},
                {"cov", to_report(normal.covariance())},
                {"rank", normal.rank()}};
  add_fields(report, results::model_fields(normal.epsilon()));
  return report;
}

struct Given {
  Variables variables;
  std::vector<double> values;  ///< Empty if a table has them.
};

Given parse_given(const Options& options, const Model& model) {
  if (!options.data.empty()) {
    if (!options.given.contains('=')) return {model.select(options.given), {}};
    throw InvalidArgument("the table has the values, so --given takes only the variables, such as a,b");
  }
  Given given;
  for (const std::string& item : io::split(options.given, ',')) {
    const std::size_t sign = item.rfind('=');
    if (sign == std::string::npos) {
      throw InvalidArgument(
          fmt::format("--given has '{}' without a value; write NAME=VALUE, with a decimal point and no "
                      "grouping, or add a table of values",
                      item));
    }
    for (const Index j : model.select(item.substr(0, sign))) {
      given.variables.push_back(j);
      given.values.push_back(parse_number(item.substr(sign + 1), "the value of " + model.names[j]));
    }
  }
  given.variables = model.once_each(given.variables);
  return given;
}

/// Writes the mean for each row, or puts them all in the report.
Report predict(const Options& options, const Model& model, const Variables& given,
               const Conditional<double>& conditional, Output& output) {
  DataFile file(options, model.own_names.empty() ? Names() : picked(model.names, given), std::ssize(given), "--given");
  const Names names = picked(model.names, conditional.others());
  const Names header = model.own_names.empty() ? Names() : file.header();
  for (std::size_t j = 0; j < header.size(); ++j) {
    const auto is_this = [&](const std::string& name) { return io::equal_but_for_case(name, header[j]); };
    if (is_this(model.names[given[j]]) || std::ranges::none_of(names, is_this)) continue;
    throw InvalidArgument(fmt::format("{} has {}, which is another variable of the model than the given {}",
                                      file.name(), header[j], model.names[given[j]]));
  }
  const Index width = std::ssize(names);
  if (output.wants_array()) output.start_array({file.table().rows(), {width}, names});
  Report report{{"n", 0}, {"names", names}};
  Index n = 0;
  Index gaps = 0;
  file.for_each_chunk(
      [&](MatrixView<double> rows, Index first) {
        Matrix<double> means(rows.rows(), width);
        conditional.means(rows, means, file.table().apparent_epsilon(), first);
        for (Index i = 0; i < rows.rows(); ++i, ++n) gaps += std::isnan(means(i, 0)) ? 1 : 0;
        if (output.wants_array()) return output.write(means);
        if (!output.wants_json() && first > Index{max_shown}) return;
        for (Report& row : to_report(means.view())) report["means"].push_back(std::move(row));
      },
      width);
  if (gaps > 0)
    note(fmt::format("{}: where a given value is missing the means are nan, in {} of {} rows", file.name(), gaps, n));
  report.update({{"n", n}, {"sd", deviations(conditional.covariance())}, {"cov", to_report(conditional.covariance())}});
  return report;
}

Matrix<double> read_map(const Options& options, const Model& model) {
  const Index p = model.normal.dim();
  if (options.matrix.find_first_not_of("0123456789+-.,; eE") != std::string::npos) {
    Options table = options;
    table.data = options.matrix;
    return to_host(DataFile(table, model.own_names, p, "the distribution").read_all());
  }
  const Names rows = io::split(options.matrix, ';');
  Matrix<double> matrix(std::ssize(rows), p);
  for (Index i = 0; i < matrix.rows(); ++i) {
    const std::vector<double> row = parse_numbers(rows[i], "--matrix");
    if (std::ssize(row) != p) {
      throw InvalidArgument(
          fmt::format("row {} of --matrix has {} values, but the dimension is {}", i + 1, row.size(), p));
    }
    std::ranges::copy(row, &matrix(i, 0));
  }
  return matrix;
}

Independence test_blocks(const Options& options, Device device, Report& report) {
  DataFile file(options.data, options);
  std::vector<Index> columns = io::select_columns(file.table(), options.variables);
  const Index split = std::ssize(columns);
  const bool takes_rest = options.other_variables.empty();
  for (const Index j : takes_rest ? file.columns() : io::select_columns(file.table(), options.other_variables)) {
    if (!std::ranges::contains(columns, j)) {
      columns.push_back(j);
    } else if (!takes_rest) {
      throw InvalidArgument(fmt::format("column {} is chosen twice", j + 1));
    }
  }
  for (const Index j : columns) {
    if (options.columns.empty() || std::ranges::contains(file.columns(), j)) continue;
    throw InvalidArgument(fmt::format("the file's column {} is in a block, but not among --columns", j + 1));
  }
  file.choose(columns);
  Names names = file.header();
  names.resize(columns.size());
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (names[j].empty()) names[j] = fmt::format("column {}", columns[j] + 1);
  }
  report = {{"first", Names(names.begin(), names.begin() + split)},
            {"second", Names(names.begin() + split, names.end())}};
  Variables first(split);
  std::iota(first.begin(), first.end(), 0);
  Independence found = independence(file.stream(device), first);
  if (found.test) file.note_skipped(found.test->skipped_rows);
  return found;
}

Independence compare_blocks(const Options& options, Device device, Report& report) {
  const Model model(options, device);
  const Variables first = model.select(options.variables);
  Variables second;
  if (!options.other_variables.empty()) {
    second = model.select(options.other_variables);
    static_cast<void>(model.select(options.variables + "," + options.other_variables));
  }
  for (Index j = 0; j < model.normal.dim() && options.other_variables.empty(); ++j) {
    if (!std::ranges::contains(first, j)) second.push_back(j);
  }
  report = {{"first", picked(model.names, first)}, {"second", picked(model.names, second)}};
  return independence(model.normal, first, second);
}

}  // namespace

void run_marginal(const Options& options) {
  Output output(options, Output::Kind::report);
  const Model model(options, output.device());
  const Variables chosen = model.select(options.variables);
  output.finish(model_report(marginal(model.normal, chosen), picked(model.names, chosen)));
}

void run_affine(const Options& options) {
  Output output(options, Output::Kind::report);
  const Model model(options, output.device());
  const Matrix<double> matrix = read_map(options, model);
  const std::vector<double> offset =
      options.offset.empty() ? std::vector<double>() : parse_numbers(options.offset, "--offset");
  output.finish(model_report(affine(model.normal, matrix, offset), names_or_numbered({}, matrix.rows(), "y")));
}

void run_condition(const Options& options) {
  Output output(options, options.data.empty() ? Output::Kind::report : Output::Kind::report_or_array);
  const Model model(options, output.device());
  const Given given = parse_given(options, model);
  const Conditional<double> conditional(model.normal, given.variables, model.names);
  Report report = options.data.empty()
                      ? model_report(conditional.at(given.values), picked(model.names, conditional.others()))
                      : predict(options, model, given.variables, conditional, output);
  report["intercepts"] = to_report(conditional.intercepts());
  report["given"] = picked(model.names, given.variables);
  if (options.data.empty()) report["values"] = given.values;
  report["coefficients"] = to_report(conditional.coefficients());
  output.finish(std::move(report));
}

void run_entropy(const Options& options) {
  Output output(options, Output::Kind::report);
  const Model model(options, output.device());
  const double nats = entropy(model.normal);
  output.finish({{"entropy", nats}, {"entropy_bits", nats / std::numbers::ln2}, {"rank", model.normal.rank()}});
}

void run_kl(const Options& options) {
  Output output(options, Output::Kind::report);
  if (options.other_covariance.empty() && options.other_model.empty()) {
    throw InvalidArgument("name the second distribution with --to-cov or --to-model");
  }
  const Model model(options, output.device());
  Options second = options;
  second.covariance = options.other_covariance;
  second.mean = options.other_mean;
  second.model = options.other_model;
  Model other(second, output.device());
  const auto order = io::match_names(model.own_names, other.own_names, second.model + second.covariance);
  if (order && std::ssize(*order) == other.normal.dim()) {
    other.normal = marginal(other.normal, *order);
  } else if (!order && !model.own_names.empty() && !other.own_names.empty()) {
    note("the distributions have other names, so their variables are taken in order");
  }
  const double forward = kl_divergence(model.normal, other.normal);
  if (std::isinf(forward)) note("the supports differ, so the divergence is infinite");
  output.finish({{"kl", forward}, {"reverse_kl", kl_divergence(other.normal, model.normal)}});
}

void run_independence(const Options& options) {
  require_distribution_or_data(options);
  Output output(options, Output::Kind::report);
  Report report;
  const Independence found = (options.data.empty() ? compare_blocks : test_blocks)(options, output.device(), report);
  add_fields(report, results::fields_of(found));
  output.finish(std::move(report));
}

}  // namespace mvnsim::cli
