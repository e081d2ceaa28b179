// The results of the statistical methods, under the names that the command line and Python share.
#pragma once

#include <vector>

#include "host/results/clt_json.hpp"
#include "mvnsim/mvnsim.hpp"

namespace mvnsim::results {

/// A small value, or a view of an array that the result owns.
struct Field {
  Field(const char* key, Json small) : name(key), value(std::move(small)) {}
  Field(const char* key, const Vector<double>& values) : name(key), axes(1), array(values.view().as_column()) {}
  Field(const char* key, const Matrix<double>& values) : name(key), axes(2), array(values.view()) {}

  const char* name;
  Json value{};
  int axes = 0;  ///< Of the array, if it is one.
  MatrixView<const double> array{};
};

using Fields = std::vector<Field>;

inline constexpr const char* model_format = "mvnsim-model";
inline constexpr int model_format_version = 1;

/// What marks a result as a model that can be read again, beside its names, mean and cov.
Fields model_fields(double epsilon);

Fields fields_of(const Fit& fit);
Fields fields_of(const MeanTest& test);
Fields fields_of(const PrincipalComponents& pca);
Fields fields_of(const Ellipsoid& ellipsoid);
Fields fields_of(const Independence& independence);
Fields fields_of(const Normality& normality);
/// Without the rows, which each interface counts in its own way.
Fields fields_of(const Outliers& outliers);
Fields fields_of(const BoxCox& box_cox);
Fields fields_of(const Repair& repair);

}  // namespace mvnsim::results
