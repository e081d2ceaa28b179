// One array file that every rank writes a share of.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>

#include "host/cluster/team.hpp"
#include "host/io/array_writer.hpp"

namespace mvnsim::cluster {

/// Every rank constructs it, writes the rows of team().share(), and commits. The file appears once all have.
template <class Real>
class SharedArray {
 public:
  SharedArray(const std::string& path, const io::ArrayShape& shape) : others_(shape.rows.value_or(0)) {
    if (team().size() > 1 && !io::names_npy(path)) {
      throw InvalidArgument(fmt::format("several ranks can write only a .npy file together, and not {}",
                                        path == "-" ? "standard output" : path));
    }
    const Range rows = team().share(others_);
    others_ -= rows.size();
    if (team().is_root()) writer_.emplace(path, shape);
    if (team().size() == 1) return;
    const std::string unfinished = team().from_root(team().is_root() ? writer_->unfinished_path() : "");
    if (!team().is_root()) writer_.emplace(path, shape, unfinished);
    writer_->claim(rows.begin, rows.size());
  }

  void write(MatrixView<const Real> rows) { writer_->write(rows); }

  void commit() {
    if (!team().is_root()) writer_->commit(others_);
    team().gather({}, [](const Json&, int) {});
    if (team().is_root()) writer_->commit(others_);
  }

 private:
  Index others_;  ///< Their rows.
  std::optional<io::ArrayWriter<Real>> writer_;
};

}  // namespace mvnsim::cluster
