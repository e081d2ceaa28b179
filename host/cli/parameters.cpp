#include "host/cli/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "host/cli/terminal.hpp"
#include "host/io/cells.hpp"
#include "host/io/names.hpp"
#include "host/io/table.hpp"
#include "host/results/fields.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim::cli {
namespace {

bool is_file(const std::string& text) {
  std::error_code ignored;
  return text == "-" || std::filesystem::exists(text, ignored);
}

Matrix<double> patterned_covariance(const std::string& text, Index largest_dim) {
  const std::vector<std::string> parts = io::split(text, ':');
  const bool identity = parts[0] == "identity" && parts.size() == 2;
  const bool ar1 = parts[0] == "ar1" && parts.size() == 3;
  if (!identity && !ar1 && !(parts[0] == "equi" && parts.size() == 3)) {
    throw InvalidArgument(
        fmt::format("the matrix '{}' is neither a file nor identity:P, ar1:P:RHO or equi:P:RHO", text));
  }
  const auto p = static_cast<Index>(parse_whole_number(parts[1], "the dimension in " + text, largest_dim));
  check_dimension(p);
  const double rho = identity ? 0 : io::parse_cell(parts[2]).value;
  const double lowest = ar1 || p < 2 ? -1 : -1 / static_cast<double>(p - 1);
  if (!(rho >= lowest - 1e-6 && std::abs(rho) <= 1)) {
    throw InvalidArgument(fmt::format("the correlation in {} must be a number from {:.6g} to 1", text, lowest));
  }

  std::vector<double> by_lag(p);
  for (Index lag = 0; lag < p; ++lag) by_lag[lag] = ar1 || lag == 0 ? std::pow(rho, static_cast<double>(lag)) : rho;
  Matrix<double> covariance(p, p);
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < p; ++j) covariance(i, j) = by_lag[std::abs(i - j)];
  }
  return covariance;
}

/// pandas' default names, 0, 1, 2, say nothing, and as a header they would pass for data.
std::vector<std::string> real_names(const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(i)) return names;
  }
  return {};
}

/// Text is judged as float64, but two entries that were rounded to few digits may differ in the last of them.
void average_rounded_pairs(MatrixView<double> matrix, double epsilon) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const double difference = matrix(j, i) - matrix(i, j);
      if (std::abs(difference) <= 8 * epsilon * std::sqrt(matrix(i, i)) * std::sqrt(matrix(j, j))) {
        matrix(i, j) = matrix(j, i) = matrix(i, j) + difference / 2;
      }
    }
  }
}

Parameters read_model(const std::string& path) {
  Parameters parameters{path};
  read_json(path, "a model, which is JSON with a mean and a cov", [&](const nlohmann::json& model) {
    if (const int version = model.value("format_version", 1); version > results::model_format_version) {
      throw InvalidArgument(fmt::format("{} has the model format {}, and needs a later mvnsim; this one reads up to {}",
                                        path, version, results::model_format_version));
    }
    model.at("mean").get_to(parameters.mean);
    if (model.contains("names") && !model["names"].is_null()) model["names"].get_to(parameters.names);
    parameters.epsilon = model.value("epsilon", parameters.epsilon);
    const auto rows = model.at("cov").get<std::vector<std::vector<double>>>();
    const auto fits = [&](const auto& list) { return list.size() == rows.size(); };
    if (!std::ranges::all_of(rows, fits) || !(parameters.names.empty() || fits(parameters.names))) {
      throw InvalidArgument(fmt::format("{} is not a model: its cov is not square, or its names do not fit it", path));
    }
    parameters.covariance = Matrix<double>(std::ssize(rows), std::ssize(rows));
    for (Index i = 0; i < std::ssize(rows); ++i) std::ranges::copy(rows[i], &parameters.covariance(i, 0));
  });
  return parameters;
}

}  // namespace

void read_json(const std::string& path, const std::string& what,
               const std::function<void(const nlohmann::json&)>& use) {
  io::InputFile file(path);
  std::string text;
  for (std::string piece(1 << 16, '\0'); const std::size_t size = file.read(piece.data(), piece.size());) {
    text.append(piece, 0, size);
    if (text.find('\0', text.size() - size) != std::string::npos) break;
  }
  try {
    use(nlohmann::json::parse(text));
  } catch (const nlohmann::json::parse_error& error) {
    throw InvalidArgument(fmt::format("{} is not {}: it stops being JSON at byte {}", path, what, error.byte));
  } catch (const nlohmann::json::exception& error) {
    throw InvalidArgument(fmt::format("{} is not {}: {}", path, what, error.what()));
  }
}

Parameters read_covariance(const std::string& text, Index largest_dim) {
  if (!is_file(text) && (text.contains(':') || text.find_first_of("./") == std::string::npos)) {
    return {text, patterned_covariance(text, largest_dim)};
  }
  if (text.ends_with(".json")) throw InvalidArgument(text + " is no matrix; a model file goes after --model");
  io::WholeTable table = io::read_matrix_or_vector(text, {.note = note, .is_parameter = true});
  const MatrixView<double> values = table.values.view();
  if (values.rows() == values.cols()) {
    if (const auto order = io::match_names(table.column_names, table.row_labels, text + "'s first column")) {
      const Matrix<double> unordered = to_host(values);
      for (Index i = 0; i < values.rows(); ++i)
        copy(unordered.rows((*order)[i], (*order)[i] + 1), values.rows(i, i + 1));
    }
    if (table.apparent_epsilon > table.epsilon) average_rounded_pairs(values, table.apparent_epsilon);
  }
  return {text,
          std::move(table.values),
          table.epsilon,
          {},
          real_names(table.column_names.empty() ? table.row_labels : table.column_names)};
}

std::vector<double> read_mean(const std::string& text, Index p, std::vector<std::string>& names,
                              const std::string& owner) {
  std::vector<double> mean;
  if (!is_file(text)) {
    for (const std::string& item : io::split(text, ',')) {
      const io::Cell cell = io::parse_cell(item);
      if (cell.kind != io::Cell::Kind::number) {
        throw InvalidArgument(fmt::format("--mean '{}' is neither a file nor a list of numbers such as 1,2,3", text));
      }
      mean.push_back(cell.value);
    }
    return mean;
  }
  const io::WholeTable table =
      io::read_matrix_or_vector(text, {.note = note, .is_parameter = true, .expects_one_column = true, .names = names});
  if (table.values.rows() != 1 && table.values.cols() != 1) {
    throw InvalidArgument(fmt::format("{} is not a mean: it has {} rows and {} columns, and needs one of either", text,
                                      table.values.rows(), table.values.cols()));
  }
  const double* const values = table.values.data();
  mean.assign(values, values + table.values.view().size());
  // A column that starts with 0 is told from one under pandas' header by its length.
  if (table.values.rows() == p - 1 && table.column_names == std::vector<std::string>{"0"} && table.row_labels.empty()) {
    mean.insert(mean.begin(), 0);
  }
  const auto own = real_names(table.values.cols() > 1 ? table.column_names : table.row_labels);
  if (const auto order = io::match_names(names, own, text)) {
    mean.clear();
    for (const Index i : *order) mean.push_back(values[i]);
  } else if (names.empty()) {
    names = own;
  } else if (!own.empty()) {
    note(fmt::format("{} has other names than {}, so its values are taken in order", text, owner));
  }
  if (std::ssize(mean) != p) {
    throw InvalidArgument(fmt::format("{} has {} values, but {} has {} variables", text, mean.size(), owner, p));
  }
  return mean;
}

Parameters read_parameters(const Options& options, Index largest_dim) {
  if (options.model.empty() && options.covariance.empty())
    throw InvalidArgument("name the distribution with --cov or --model");
  Parameters parameters =
      options.model.empty() ? read_covariance(options.covariance, largest_dim) : read_model(options.model);
  if (const Index p = parameters.covariance.rows(); p > largest_dim) {
    throw InvalidArgument(
        fmt::format("{} has the dimension {}, above this command's limit of {}", parameters.source, p, largest_dim));
  }
  if (!options.model.empty()) return parameters;
  if (options.mean.empty()) {
    parameters.mean.resize(parameters.covariance.rows());
  } else {
    parameters.mean = read_mean(options.mean, parameters.covariance.rows(), parameters.names, "the covariance");
  }
  return parameters;
}

}  // namespace mvnsim::cli
