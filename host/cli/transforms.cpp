// boxcox and transform.
#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/data_file.hpp"
#include "host/cli/output.hpp"
#include "host/cli/parameters.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/variable_names.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {

void run_boxcox(const Options& options) {
  Output output(options, Output::Kind::report_or_array);
  DataFile file(options.data, options);
  const MatrixView<double> rows = file.read_all();
  Data data(rows);
  data.device = output.device();
  data.labels = file.labels();
  const BoxCox found = box_cox(data, options.joint);
  file.note_skipped(found.skipped_rows);
  const std::vector<double>& scales = found.transformation.scales;
  const bool scaled = std::ranges::any_of(scales, [](double scale) { return scale != 1; });
  if (scaled) note("where `scales` is not 1, the column is divided by it first, since its power would lose its digits");
  if (output.wants_array()) {
    found.transformation.apply(rows, rows, data.labels);
    output.start_array({rows.rows(), {rows.cols()}, file.header()});
    output.write(rows);
  }
  Report report{{"n", found.n}, {"names", file.names()}, {"joint", options.joint}};
  add_fields(report, results::fields_of(found));
  output.finish(std::move(report), [&](Report& shown) {
    std::vector<std::string> keys{"lambdas", "intervals"};
    if (scaled) keys.emplace_back("scales");
    tabulate(shown, keys);
    for (const char* key : {"profile_lambdas", "profile_logliks", "scales"}) shown.erase(key);
  });
}

void run_transform(const Options& options) {
  Output output(options, Output::Kind::array);
  Transformation transformation;
  std::optional<DataFile> file;
  if (options.box_cox_result.empty()) {
    if (options.transformation.empty()) throw InvalidArgument("name the transformation with --to or --boxcox");
    transformation = Transformation::named(io::folded_name(options.transformation));
    file.emplace(options.data, options);
  } else {
    std::vector<std::string> names;
    read_json(options.box_cox_result, "the JSON of `mvnsim boxcox`", [&](const nlohmann::json& result) {
      result.at("lambdas").get_to(transformation.lambdas);
      result.at("scales").get_to(transformation.scales);
      if (result.contains("names") && !result["names"].is_null()) result["names"].get_to(names);
    });
    if (transformation.scales.size() != transformation.lambdas.size() || names.size() > transformation.lambdas.size()) {
      throw InvalidArgument(options.box_cox_result + " has unequal numbers of names, lambdas and scales");
    }
    file.emplace(options, names, std::ssize(transformation.lambdas), options.box_cox_result, true);
    transformation.lambdas = picked(transformation.lambdas, file->variables());
    transformation.scales = picked(transformation.scales, file->variables());
  }

  const Labels labels = file->labels();
  Index n = 0;
  Index outside = 0;
  output.start_array({file->table().rows(), {file->dim()}, file->header()});
  file->for_each_chunk([&](MatrixView<double> rows, Index first) {
    if (options.inverse) {
      outside += transformation.invert(rows, rows);
    } else {
      transformation.apply(rows, rows, labels, first);
    }
    output.write(rows);
    n += rows.rows();
  });
  Report report{{"n", n}, {"names", file->names()}};
  if (options.inverse) report["outside_range"] = outside;
  if (outside > 0)
    note(fmt::format("values outside the transformation's range are written as nan; there are {}", outside));
  output.finish(std::move(report));
}

}  // namespace mvnsim::cli
