// Rows with gaps, grouped by their pattern and reduced to what the likelihood needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/runtime/eigen.hpp"
#include "mvnsim/data.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {

/// The data on a standard scale, as few rows z with weights w. For any μ, the sums of z - w·μ times w and times itself
/// over a group are those of x - μ over the rows that it stands for.
struct ReducedData {
  struct Group {
    std::vector<Index> missing;
    Index count;  ///< Of the rows that it stands for.
    Index begin;
    Index end;
  };

  Eigen::VectorXd centre;
  Eigen::VectorXd scale;
  Eigen::VectorXd observed;  ///< The values of each column.
  Index n = 0;
  std::vector<Group> groups;
  RowMajor rows;  ///< Each is z, with zeros in its gaps, and then w.
};

class MissingPatterns {
 public:
  void add(VectorView<const double> row);

  /// Throws InvalidArgument if a column, or a pair of them, has too few values to estimate.
  [[nodiscard]] ReducedData reduce(const Moments& complete, const Labels& labels) &&;

 private:
  /// Only the observed columns are kept.
  struct Pattern {
    void fold();

    Index width = 0;
    std::vector<double> waiting;
    Index folded = 0;
    Eigen::VectorXd mean;
    RowMajor scatter;
  };

  void find_scales(ReducedData& data, const Labels& labels) const;

  std::map<std::string, Pattern> patterns_;  ///< By a bit for each missing column.
  std::string key_;
};

}  // namespace mvnsim
