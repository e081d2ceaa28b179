// The columns of DATA that a command works on.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host/cli/options.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/table.hpp"
#include "mvnsim/data.hpp"

namespace mvnsim::cli {

/// The rows can be read once, in one of the ways below.
class DataFile {
 public:
  /// Those of --columns, or all that hold numbers.
  DataFile(const std::string& path, const Options& options);
  /// Those that belong to the `dim` variables of `owner`, in its order. They are matched by name if both have names.
  /// With `takes_any`, a file with names may have only some of them.
  DataFile(const Options& options, const std::vector<std::string>& names, Index dim, const std::string& owner,
           bool takes_any = false);

  [[nodiscard]] io::Table& table() { return *table_; }
  [[nodiscard]] const std::string& name() const { return table_->name(); }
  [[nodiscard]] const std::vector<Index>& columns() const { return columns_; }
  /// Those of the owner that the columns are.
  [[nodiscard]] const std::vector<Index>& variables() const { return variables_; }
  void choose(std::vector<Index> columns) { columns_ = std::move(columns); }
  [[nodiscard]] Index dim() const { return std::ssize(columns_); }

  /// Empty if the file has none.
  [[nodiscard]] std::vector<std::string> header() const { return table_->names_of(columns_); }
  /// The header, or x1, x2 and so on.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Labels labels() const;

  [[nodiscard]] Data stream(Device device);
  /// The rows stay in this object.
  MatrixView<double> read_all();
  [[nodiscard]] Data held(Device device);
  /// With `width`, a chunk is short enough for a result of that many columns too.
  void for_each_chunk(const std::function<void(MatrixView<double> rows, Index first)>& use, Index width = 1);

  void note_skipped(Index rows) const;

 private:
  DataFile(const std::string& path, const Options& options, const io::TableOptions& how);
  Index read(MatrixView<double> space);

  std::unique_ptr<io::Table> table_;
  std::vector<Index> columns_;
  std::vector<Index> variables_;
  std::vector<double> held_;
  Progress progress_;
};

}  // namespace mvnsim::cli
