// Data as the methods need it: in chunks or whole, in float64 in host memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mvnsim/data.hpp"

namespace mvnsim {

/// Throws InvalidArgument unless the data have from 1 to max_dim columns, and as many labels if any.
Index dim_of(const Data& data);

std::string label_of(const Labels& labels, Index j, const char* noun = "column");

/// "LABEL has VALUE in row R", for a row from 0.
std::string cell_text(const Labels& labels, Index row, Index column, double value);

/// Hands over all the rows in order, in host memory.
void for_each_chunk(const Data& data, const std::function<void(MatrixView<const double> rows, Index first)>& use);

/// Rows in host memory: the caller's own where those will do.
struct HeldRows {
  MatrixView<const double> view;
  std::vector<double> storage{};
};

HeldRows hold_rows(const Data& data);

/// Reads on until it has `most` rows or the source ends.
HeldRows hold_rows(const Data::Source& source, Index most);

/// Gives the rows that were read ahead, and then the rest. Both must outlive it.
Data::Source resumed(MatrixView<const double> ahead, const Data::Source& rest);

/// Some columns as a source, which `data` must outlive.
Data chosen_columns(const Data& data, const std::vector<Index>& columns);

/// Unknown for a source.
std::optional<Index> known_rows(const Data& data);

/// Other rows, with the same labels and device.
inline Data with_rows(Data data, MatrixView<const double> rows) {
  data.rows = rows;
  return data;
}

/// Calls use_incomplete(row) for each row with a NaN, and returns the others. Throws InvalidArgument at an infinity.
/// `first` is the number of the first row.
HeldRows complete_rows(MatrixView<const double> rows, const Labels& labels, Index first = 0,
                       const std::function<void(Index row)>& use_incomplete = {});

}  // namespace mvnsim
