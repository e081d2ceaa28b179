#include "host/studies/parent_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/runtime/arguments.hpp"
#include "host/runtime/eigen.hpp"
#include "host/runtime/workspace.hpp"
#include "host/studies/table_sources.hpp"

namespace mvnsim {
namespace {

constexpr Index max_custom_variates = 65536;

/// Beside a Cholesky factor, a constant variable has a column of zeros there and a row of zeros in the whitener.
std::vector<Index> used_directions(const NormalModel& normal) {
  std::vector<Index> used;
  for (Index i = 0; i < normal.dim(); ++i) {
    if (normal.shape == Shape::dense ? i < normal.rank : normal.sd[i] > 0) used.push_back(i);
  }
  return used;
}

/// From x - μ to as many standardised coordinates as the rank.
RowMajor narrow_whitener(const NormalModel& normal) {
  return as_eigen(normal.whitener())(used_directions(normal), Eigen::all);
}

/// The way back.
RowMajor narrow_factor(const NormalModel& normal) {
  const auto factor = as_eigen(normal.factor.view());
  if (normal.shape == Shape::dense) return factor * (narrow_whitener(normal) * factor).transpose();
  return factor(Eigen::all, used_directions(normal));
}

LinearMap map_of(const RowMajor& matrix) {
  const bool square = matrix.rows() == matrix.cols();
  if (square && matrix.isIdentity(0)) return {};
  return {to_matrix(matrix), square && matrix.isLowerTriangular(0) ? Shape::lower_triangular : Shape::dense};
}

}  // namespace

ParentModel::ParentModel(std::shared_ptr<const NormalModel> normal, Kind of_kind, ParentLaw parent_law)
    : moments(std::move(normal)), kind(of_kind), law(std::move(parent_law)) {
  require_matrix_dim(moments->dim());
  if (moments->rank == 0) throw InvalidArgument("the parent does not vary: its covariance is zero");
  while (moments->sd[first_varying] == 0) ++first_varying;
}

ParentModel::ParentModel(std::shared_ptr<const NormalModel> normal, ParentLaw parent_law, bool exact)
    : ParentModel(std::move(normal), exact ? Kind::exact_normal : Kind::variates, std::move(parent_law)) {
  base.assign(moments->mean.data(), moments->mean.data() + moments->dim());
  may_be_singular = law.law.family == Family::bernoulli;
  // Any factor gives a normal parent, but for other laws L is part of the definition.
  if (exact || moments->shape == Shape::lower_triangular) {
    sources = moments->rank;
    mixing = map_of(narrow_factor(*moments));
  } else {
    sources = moments->dim();
    mixing = map_of(as_eigen(moments->factor.view()));
    whitening = map_of(narrow_whitener(*moments) * as_eigen(moments->factor.view()));
  }
}

ParentModel::ParentModel(std::shared_ptr<const NormalModel> normal, CustomParent given)
    : ParentModel(std::move(normal), Kind::custom,
                  {"custom",
                   {given.variates == CustomParent::Variates::normal ? Family::normal : Family::uniform},
                   Tails({}, given.moments_below)}) {
  if (given.count < 1 || given.count > max_custom_variates || !given.observe) {
    throw InvalidArgument(
        fmt::format("a custom parent needs a function, and from 1 to {} variates an observation", max_custom_variates));
  }
  if (!(given.moments_below > 2))
    throw InvalidArgument("a custom parent needs a finite variance: moments_below above 2");
  custom = std::move(given);
  sources = moments->dim();
  base.resize(sources);
  source_mean.assign(moments->mean.data(), moments->mean.data() + sources);
  const RowMajor whitener = narrow_whitener(*moments);
  whitening = map_of(whitener);
  whitening_gain = (whitener * as_eigen(moments->sd.view().as_column()).col(0).asDiagonal()).squaredNorm() /
                   static_cast<double>(moments->rank);
}

ParentModel::ParentModel(std::shared_ptr<const NormalModel> normal, Matrix<double> rows)
    : ParentModel(std::move(normal), Kind::table,
                  {"data", {.family = Family::uniform, .scale = static_cast<double>(rows.rows())}, Tails()}) {
  table = std::move(rows);
  sources = moments->rank;
  TableSources found(table, *moments);
  source_table = std::move(found.rows);
  mixing = map_of(found.mixing);
  whitening = map_of(found.whitening);
  from_data = map_of(found.from_data);
  base.assign(found.base.begin(), found.base.end());
  source_mean.assign(found.mean.begin(), found.mean.end());

  const Eigen::VectorXd squares =
      ((as_eigen(source_table.view()).rowwise() - found.mean.transpose()) * found.whitening.transpose())
          .rowwise()
          .squaredNorm();
  std::vector<Tails::Atom> atoms;
  atoms.reserve(table.rows());
  for (const double square : squares)
    atoms.push_back({square / static_cast<double>(sources), 1 / static_cast<double>(table.rows())});
  law.tails = Tails(std::move(atoms));
}

Shift ParentModel::place_shift(const std::vector<double>& shift) const {
  const Index p = moments->dim();
  if (std::ssize(shift) != p || !std::ranges::all_of(shift, [](double value) { return std::isfinite(value); })) {
    throw InvalidArgument(
        fmt::format("a shift needs {} finite numbers, and [{}] is not that", p, fmt::join(shift, ", ")));
  }
  const Eigen::Map<const Eigen::VectorXd> given(shift.data(), p);
  const Eigen::VectorXd whitened = narrow_whitener(*moments) * given;
  if (moments->is_singular()) {
    const Eigen::VectorXd again = narrow_factor(*moments) * whitened;
    for (Index i = 0; i < p; ++i) {
      if (std::abs(again[i] - given[i]) <= (1e-5 + std::sqrt(moments->cut)) * moments->sd[i] * whitened.norm())
        continue;
      throw InvalidArgument(
          fmt::format("the shift [{}] leaves the support of the singular covariance, so T² cannot measure it",
                      fmt::join(shift, ", ")));
    }
  }
  Eigen::VectorXd tested = whitened;
  if (is_stored() && !tests_whitened()) tested = given;
  if (!from_data.is_identity()) tested = as_eigen(from_data.matrix.view()) * given;
  return {{tested.begin(), tested.end()}, whitened.norm()};
}

ParentOnDevice::ParentOnDevice(std::shared_ptr<const ParentModel> host_model, Device on)
    : model(std::move(host_model)), device(on) {
  if (model->kind == ParentModel::Kind::table && !device.is_cpu()) table_ = to_device(model->source_table, device);
}

Index ParentOnDevice::stored_values() const {
  if (model->kind == ParentModel::Kind::custom) return model->custom.count + model->sources;
  return model->kind == ParentModel::Kind::table ? 1 : 0;
}

void ParentOnDevice::observe(const Segments& segments, Stream stream,
                             const std::function<void(const Observations&)>& use) const {
  Observations observations{static_cast<int>(model->sources), model->law.law};
  if (stored_values() == 0) return use(observations);

  const Index places = segments.count * segments.rows;
  const bool is_table = model->kind == ParentModel::Kind::table;
  const Workspace memory(places, stored_values(), device, stream);
  const MatrixView<double> variates(memory.view().data(), places, is_table ? 1 : model->custom.count, device);
  device.backend().variates(observations.law, segments, variates, stream);
  if (is_table) {
    const Matrix<double>& table = device.is_cpu() ? model->source_table : table_;
    observations.stored = {table.data(), variates.data(), table.rows() - 1};
  } else {
    const MatrixView<double> rows(variates.data() + variates.size(), places, model->sources, device);
    model->custom.observe(variates, rows, stream);
    observations.stored = {rows.data()};
  }
  use(observations);
}

}  // namespace mvnsim
