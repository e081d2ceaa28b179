// Writes an array to .npy or CSV, a few rows at a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/output_file.hpp"
#include "mvnsim/view.hpp"

namespace mvnsim::io {

struct ArrayShape {
  std::optional<Index> rows;         ///< Unset if it is not known in advance.
  std::vector<Index> row_shape{};    ///< Empty for a vector. CSV has all of a row on one line.
  std::vector<std::string> names{};  ///< For the header of a CSV file, which has none without them.
};

/// Throws InvalidArgument unless the path names .npy or CSV.
bool names_npy(const std::string& path);

/// A cell that stays text: quoted if need be, and with an apostrophe if a spreadsheet would run it as a formula.
std::string csv_text(std::string text);

/// The path's ending chooses the format, and "-" is CSV on standard output. CSV has the shortest digits that read back
/// as the same value. Nothing appears under the path before commit().
template <class Real>
class ArrayWriter {
 public:
  ArrayWriter(const std::string& path, ArrayShape shape);
  /// Joins in the .npy file that another process has begun with the same shape.
  ArrayWriter(const std::string& path, ArrayShape shape, const std::string& unfinished_path);

  [[nodiscard]] const std::string& unfinished_path() const { return file_.unfinished_path(); }
  /// The next writes fill these rows of a .npy file, while other processes fill others.
  void claim(Index first_row, Index rows);

  /// Takes contiguous rows in host memory.
  void write(MatrixView<const Real> rows);
  void commit(Index rows_of_others = 0);

 private:
  [[nodiscard]] std::string npy_header(Index rows) const;

  ArrayShape shape_;
  bool is_npy_;
  OutputFile file_;
  Index rows_written_ = 0;
  std::vector<std::string> text_;
};

}  // namespace mvnsim::io
