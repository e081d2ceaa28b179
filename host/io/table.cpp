#include "host/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/io/npy_header.hpp"
#include "host/io/npy_table.hpp"
#include "host/io/text_table.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/normal.hpp"

namespace mvnsim::io {

std::vector<Index> Table::data_columns() const {
  std::vector<Index> chosen;
  for (Index j = 0; j < std::ssize(columns_); ++j) {
    if (columns_[j].is_data) chosen.push_back(j);
  }
  return chosen;
}

std::vector<std::string> Table::names_of(const std::vector<Index>& chosen) const {
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const Index j : chosen) names.push_back(columns_[j].name);
  if (std::ranges::all_of(names, &std::string::empty)) names.clear();
  return names;
}

std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options) {
  InputFile file(path);
  return file.starts_with(npy_magic) ? open_npy_table(std::move(file), options)
                                     : open_text_table(std::move(file), options);
}

WholeTable read_matrix_or_vector(const std::string& path, const TableOptions& options) {
  const auto table = open_table(path, options);
  const std::vector<Index> chosen = table->data_columns();
  const Index cols = std::ssize(chosen);
  check_dimension(cols);
  const Index most = cols > 1 ? cols : max_dim;

  Matrix<double> values(most + 1, cols);
  std::vector<std::string> labels;
  while (table->read(chosen, values.rows(std::ssize(labels), std::ssize(labels) + 1)) == 1) {
    labels.push_back(table->last_label());
    if (std::ssize(labels) > most) {
      throw InvalidArgument(
          fmt::format("{} is neither a square matrix nor a vector: it has {} column{} and more than {} rows",
                      table->name(), cols, cols == 1 ? "" : "s", most));
    }
  }
  const Index rows = std::ssize(labels);
  if (const Triangle half = table->triangle(); half != Triangle::none && rows == cols) {
    const MatrixView<double> lower = half == Triangle::lower ? values.view() : values.view().transposed();
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < i; ++j) lower(j, i) = lower(i, j);
    }
    options.note(fmt::format("{} is taken as the {} triangle of a symmetric matrix, with its diagonal", table->name(),
                             half == Triangle::lower ? "lower" : "upper"));
  }
  if (std::ranges::all_of(labels, &std::string::empty)) labels.clear();
  return {to_host(values.rows(0, rows)), table->names_of(chosen), labels, table->epsilon(), table->apparent_epsilon()};
}

}  // namespace mvnsim::io
