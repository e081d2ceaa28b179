// Tables of numbers from .npy or text files, a few rows at a time. docs/files.md says what is accepted.
// Bad input throws InvalidArgument, naming the file and the place.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/input_file.hpp"
#include "mvnsim/array.hpp"

namespace mvnsim::io {

/// Receives a sentence about each thing that was skipped or assumed.
using Notes = std::function<void(const std::string&)>;

struct TableOptions {
  Notes note = [](const std::string&) {};
  std::optional<bool> has_header{};  ///< For text; unset means that the content decides.
  // What the caller knows, which settles what the file leaves open.
  bool is_parameter = false;         ///< It is a covariance or a mean.
  bool expects_one_column = false;   ///< Then 1,5 is one number.
  std::vector<std::string> names{};  ///< A line with all of these is the header.
  Index row_length = 0;              ///< A .npy vector of this length is one row. Any other is one column.
  Index matrix_side = 0;             ///< A .npy array of square matrices of this size has one in each row.
};

struct Column {
  std::string name;  ///< Empty without a header.
  bool is_data;      ///< False for labels, row names and empty columns.
};

enum class Triangle { none, lower, upper };

class Table {
 public:
  explicit Table(InputFile file) : file_(std::move(file)) {}
  virtual ~Table() = default;

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  /// Then nothing confirms what a header says of the size.
  [[nodiscard]] bool is_piped() const { return !file_.size(); }
  /// All of the file's columns.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::vector<Index> data_columns() const;
  /// Empty without a header.
  [[nodiscard]] std::vector<std::string> names_of(const std::vector<Index>& chosen) const;

  /// The relative precision of the values as stored.
  [[nodiscard]] virtual double epsilon() const = 0;
  /// The same, unless the digits of a text file show that its values were rounded further.
  [[nodiscard]] virtual double apparent_epsilon() const { return epsilon(); }
  /// The number of rows, if that is known before they are read.
  [[nodiscard]] virtual std::optional<Index> rows() const = 0;
  /// Unknown for a pipe.
  [[nodiscard]] virtual std::optional<double> fraction_read() const = 0;

  /// Fills contiguous `out` with the chosen columns of the next rows, and returns how many; fewer only at the end.
  /// A missing value is NaN. Every call must choose the same columns.
  virtual Index read(const std::vector<Index>& chosen, MatrixView<double> out) = 0;
  virtual Index read(const std::vector<Index>& chosen, MatrixView<float> out) = 0;

  /// Of a parameter: the label or name of the row read last; empty if there is none.
  [[nodiscard]] virtual std::string last_label() const { return {}; }
  /// Of a covariance: the half that the file has, if it has only one. The other reads as zeros.
  [[nodiscard]] virtual Triangle triangle() const { return Triangle::none; }

 protected:
  InputFile file_;
  std::vector<Column> columns_;
};

/// Tells .npy from text by the content.
std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options = {});

/// A file that is small enough to hold: a covariance or a mean.
struct WholeTable {
  Matrix<double> values;
  std::vector<std::string> column_names;
  std::vector<std::string> row_labels;
  double epsilon;
  double apparent_epsilon;
};

/// Refuses more rows than columns, unless there is only one column. Completes a triangle.
WholeTable read_matrix_or_vector(const std::string& path, const TableOptions& options);

}  // namespace mvnsim::io
