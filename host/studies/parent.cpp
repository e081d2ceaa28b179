#include "mvnsim/parent.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/runtime/arguments.hpp"
#include "host/studies/parent_model.hpp"
#include "mvnsim/moments.hpp"

namespace mvnsim {
namespace {

template <class Real>
std::shared_ptr<const NormalModel> shared_model(const Normal<Real>& normal) {
  return {std::make_shared<Normal<Real>>(normal), &normal.model()};
}

template <class Real>
std::shared_ptr<ParentModel> model_of_law(const Normal<Real>& normal, std::string_view text, bool may_be_exact) {
  ParentLaw law = parse_parent_law(text, sizeof(Real) == 4);
  const bool exact = may_be_exact && law.law.family == Family::normal;
  return std::make_shared<ParentModel>(shared_model(normal), std::move(law), exact);
}

}  // namespace

template <class Real>
template <class Model>
Parent<Real>::Parent(const Normal<Real>& moments, std::shared_ptr<Model> model)
    : moments_(moments), resident_(std::make_shared<const ParentOnDevice>(std::move(model), moments.device())) {}

template <class Real>
Parent<Real>::Parent(const Normal<Real>& normal, std::string_view law)
    : Parent(normal, model_of_law(normal, law, true)) {}

template <class Real>
Parent<Real>::Parent(const Normal<Real>& moments, CustomParent custom)
    : Parent(moments, std::make_shared<ParentModel>(shared_model(moments), std::move(custom))) {}

template <class Real>
Parent<Real> Parent<Real>::resampling(MatrixView<const double> table, Device device) {
  require_valid("the table", table);
  require_matrix_dim(table.cols());
  if (table.rows() < 2 || table.cols() == 0) {
    throw InvalidArgument(fmt::format("a table to resample needs two rows and a column, and this one is {} by {}",
                                      table.rows(), table.cols()));
  }
  Matrix<double> rows = to_host(table);
  for (Index i = 0; i < table.size(); ++i) {
    if (std::isfinite(rows.data()[i])) continue;
    throw InvalidArgument(fmt::format("row {}, column {} of the table to resample is {} (counting from 1)",
                                      i / rows.cols() + 1, i % rows.cols() + 1, rows.data()[i]));
  }
  Moments found = mvnsim::moments(rows);
  const double to_population = static_cast<double>(found.n - 1) / static_cast<double>(found.n);
  for (Index i = 0; i < rows.cols() * rows.cols(); ++i) found.cov.data()[i] *= to_population;
  // The sums leave each entry a few last places off, which must not pass for variation in a dependent column.
  const Normal<Real> normal(found.mean, found.cov, 16 * std::numeric_limits<double>::epsilon(), device);
  return {normal, std::make_shared<ParentModel>(shared_model(normal), std::move(rows))};
}

template <class Real>
Parent<Real> Parent<Real>::on(Device device) const {
  return {moments_.on(device), resident_->model};
}

template <class Real>
Parent<Real> Parent<Real>::by_brute_force() const {
  if (resident_->model->kind != ParentModel::Kind::exact_normal) return *this;
  return {moments_, model_of_law(moments_, name(), false)};
}

template <class Real>
const std::string& Parent<Real>::name() const {
  return resident_->model->law.name;
}

template <class Real>
std::vector<double> Parent<Real>::shift_by(double distance) const {
  const Index first = resident_->model->first_varying;
  const MatrixView<const double> covariance = moments_.covariance();
  std::vector<double> shift(dim());
  for (Index i = 0; i < dim(); ++i) shift[i] = distance * (covariance(i, first) / std::sqrt(covariance(first, first)));
  return shift;
}

template class Parent<float>;
template class Parent<double>;

}  // namespace mvnsim
