// Runs a SampleProgram on any number of replicates of any size, in bounded memory.
#pragma once

#include <functional>
#include <memory>

#include "host/studies/parent_model.hpp"

namespace mvnsim {

/// Throws InvalidArgument unless a sample can have n observations, and the stream has the replicates.
void require_samples(Index n, Index replicates, Position where);

class Replicates {
 public:
  /// `parent` must outlive this. `extra_values` is what the caller needs in memory for each replicate of a piece.
  Replicates(const ParentOnDevice& parent, Index n, const Program& program, Index extra_values = 0);

  /// Some adjacent replicates, whose sums are ready.
  class Piece {
   public:
    Index first;  ///< Among those asked for.
    Index count;

    /// Runs the program, into the rows of these replicates alone.
    void run(Records<void> out, Records<void> second_out = {}) const;

    const Executable& executable;
    Position where;
    Records<const void> sums;
    Stream stream;
  };

  /// Calls `use` on pieces that cover the replicates, on the CPU from several threads.
  void for_each_piece(Position where, Index count, Stream stream, const std::function<void(const Piece&)>& use) const;

  /// How many replicates to take at a time, with `values` in memory for each: enough to fill the device, and few enough
  /// to finish within a second if that is possible. Results never depend on it.
  [[nodiscard]] Index batch(Index values) const;

 private:
  [[nodiscard]] Index piece_replicates(Index count) const;
  /// Returns the input of the program, which lies in `memory`.
  [[nodiscard]] MatrixView<double> sum(Position where, Index count, MatrixView<double> memory, Stream stream) const;
  void sum_segments(const Segments& segments, double* records, MatrixView<const double> origins, Stream stream) const;
  void add_rows(MatrixView<double> rows, Index span, Index stride, Stream stream) const;

  const ParentOnDevice& parent_;
  const Backend& backend_;
  std::unique_ptr<Executable> executable_;
  Index n_;
  Index segments_;  ///< Of a replicate; none for the exact law.
  Index record_size_;
  Index span_;           ///< A replicate's segments that are in memory at once.
  Index spare_records_;  ///< Of each replicate: for its running sums, and for its first row.
  Index extra_values_;
};

/// A generous bound on what the order of summation can change in x̄ and S, relative to the size of the observations.
double sums_rounding(Index n, Index p);

/// A replicate's rough number of multiply-adds.
double replicate_work(const ParentModel& parent, Index n);

}  // namespace mvnsim
