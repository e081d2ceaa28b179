// A parent as a study sees it. Observations are x = base + A·u, and only the rows u are ever made and summed: A is
// applied once for each replicate, to their mean and covariance.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/distributions/normal_model.hpp"
#include "host/studies/parent_law.hpp"
#include "mvnsim/parent.hpp"

namespace mvnsim {

/// A matrix, or with no rows the identity.
struct LinearMap {
  Matrix<double> matrix{};
  Shape shape = Shape::dense;

  [[nodiscard]] bool is_identity() const { return matrix.rows() == 0; }
};

/// A shift of the true mean.
struct Shift {
  std::vector<double> tested;  ///< In the coordinates of T².
  double length;               ///< Mahalanobis.
};

/// In host memory.
class ParentModel {
 public:
  enum class Kind { exact_normal, variates, table, custom };

  ParentModel(std::shared_ptr<const NormalModel> normal, ParentLaw parent_law, bool exact);
  ParentModel(std::shared_ptr<const NormalModel> normal, CustomParent given);
  ParentModel(std::shared_ptr<const NormalModel> normal, Matrix<double> rows);

  /// Throws InvalidArgument if it leaves the support.
  [[nodiscard]] Shift place_shift(const std::vector<double>& shift) const;

  /// Whether T² needs u whitened, because u has more columns than the rank. Otherwise it is taken on u itself.
  [[nodiscard]] bool tests_whitened() const { return sources > moments->rank; }
  /// Whether u is made in memory. Nothing is then known of its spread, so each sample is measured from its first row.
  [[nodiscard]] bool is_stored() const { return kind == Kind::table || kind == Kind::custom; }

  std::shared_ptr<const NormalModel> moments;
  Kind kind;
  ParentLaw law;  ///< Of the variates: of u itself, of the picks among a table's rows, or of a custom parent's input.
  Index sources = 0;  ///< The columns of u.
  LinearMap mixing;   ///< A
  std::vector<double> base;
  std::vector<double> source_mean;  ///< Of a stored u; any other has the mean zero.
  LinearMap from_data;              ///< From a difference of stored observations to that of their u.
  LinearMap whitening;          ///< From u to as many coordinates as the rank, with the identity as their covariance.
  double whitening_gain = 1;    ///< How much that magnifies rounding errors in the covariance of u.
  Index first_varying = 0;      ///< The variable of the marginal.
  bool may_be_singular = true;  ///< Whether S is singular with a positive probability, even if n is above the rank.
  Matrix<double> table;         ///< As given.
  Matrix<double> source_table;  ///< Its rows as u.
  CustomParent custom;

 private:
  ParentModel(std::shared_ptr<const NormalModel> normal, Kind of_kind, ParentLaw parent_law);
};

class ParentOnDevice {
 public:
  ParentOnDevice(std::shared_ptr<const ParentModel> host_model, Device on);

  /// Calls use(the observations of the segments), with no origins set. They may be in memory only until it returns.
  void observe(const Segments& segments, Stream stream, const std::function<void(const Observations&)>& use) const;
  /// The values in memory that observe() needs for each observation.
  [[nodiscard]] Index stored_values() const;

  std::shared_ptr<const ParentModel> model;
  Device device;

 private:
  Matrix<double> table_;  ///< On a card.
};

}  // namespace mvnsim
