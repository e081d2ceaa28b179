// A parent as a study sees it. Observations are x = μ + A·u, and only the rows u are ever made and summed: A is applied
// once for each replicate, to their mean and covariance.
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

/// In host memory.
class ParentModel {
 public:
  enum class Kind { exact_normal, variates, table, custom };

  ParentModel(std::shared_ptr<const NormalModel> normal, ParentLaw parent_law, bool exact);
  ParentModel(std::shared_ptr<const NormalModel> normal, CustomParent given);
  ParentModel(std::shared_ptr<const NormalModel> normal, Matrix<double> rows);

  /// The shift in the coordinates of `whitening`. Throws InvalidArgument if it leaves the support.
  [[nodiscard]] std::vector<double> whitened_shift(const std::vector<double>& shift) const;

  std::shared_ptr<const NormalModel> moments;
  Kind kind;
  ParentLaw law;  ///< Of the variates: of u itself, of the picks among a table's rows, or of a custom parent's input.
  Index sources = 0;            ///< The columns of u.
  LinearMap mixing;             ///< A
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

  /// Calls use(the observations of the segments). They may be in memory only until it returns.
  void observe(const Segments& segments, Stream stream, const std::function<void(const Observations&)>& use) const;
  /// The values in memory that observe() needs for each observation.
  [[nodiscard]] Index stored_values() const;

  std::shared_ptr<const ParentModel> model;
  Device device;

 private:
  Matrix<double> table_;  ///< On a card.
  Vector<double> origin_;
};

}  // namespace mvnsim
