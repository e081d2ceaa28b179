#include "host/results/fields.hpp"

#include <cmath>

namespace mvnsim::results {
namespace {

const char* method_name(bool simulated) { return simulated ? "simulated" : "asymptotic"; }

Json test_json(const NormalityTest& test) {
  return {{"statistic", test.statistic},
          {"p_value", test.p_value},
          {"p_value_se", test.p_value_se > 0 || test.simulated ? Json(test.p_value_se) : Json()},
          {"method", method_name(test.simulated)},
          {"point_05", test.point_05},
          {"point_95", test.point_95}};
}

Json plot_json(const QuantilePlot& plot) {
  return {{"expected", plot.expected},
          {"lower", plot.lower},
          {"upper", plot.upper},
          {"method", method_name(plot.simulated)},
          {"observed", plot.observed}};
}

}  // namespace

Fields model_fields(double epsilon) {
  return {{"format", model_format}, {"format_version", model_format_version}, {"epsilon", epsilon}};
}

Fields fields_of(const Fit& fit) {
  Fields fields{{"n", fit.n},
                {"mean", fit.mean},
                {"cov", fit.cov},
                {"sample_cov", fit.sample_cov},
                {"loglik", fit.loglik},
                {"generalised_variance", std::exp(fit.log_generalised_variance)},
                {"log_generalised_variance", fit.log_generalised_variance},
                {"rank", fit.rank},
                {"method", fit.missing_cells > 0 ? "em" : "direct"},
                {"missing_cells", fit.missing_cells},
                {"incomplete_rows", fit.incomplete_rows},
                {"em_iterations", fit.em_iterations},
                {"skipped_rows", fit.skipped_rows}};
  for (Field& field : model_fields(fit.epsilon)) fields.push_back(std::move(field));
  return fields;
}

Fields fields_of(const MeanTest& test) {
  return {{"n", test.n},
          {"statistic", test.statistic},
          {"p_value", test.p_value},
          {"f", test.f},
          {"df", Json::array({test.mean.size(), test.n - test.mean.size()})},
          {"critical_value", test.critical_value},
          {"sample_mean", test.mean},
          {"intervals", test.intervals},
          {"skipped_rows", test.skipped_rows}};
}

Fields fields_of(const PrincipalComponents& pca) {
  return {{"n", pca.n > 0 ? Json(pca.n) : Json()}, {"variances", pca.variances}, {"explained", pca.explained},
          {"components", pca.components},          {"centre", pca.mean},         {"scale", pca.scale},
          {"skipped_rows", pca.skipped_rows}};
}

Fields fields_of(const Ellipsoid& ellipsoid) {
  return {{"half_axes", ellipsoid.half_axes},
          {"directions", ellipsoid.directions},
          {"squared_radius", ellipsoid.squared_radius},
          {"volume", std::exp(ellipsoid.log_volume)},
          {"log_volume", ellipsoid.log_volume}};
}

Fields fields_of(const Independence& independence) {
  Fields fields{{"canonical_correlations", independence.canonical_correlations},
                {"mutual_information", independence.mutual_information}};
  if (independence.independent) fields.emplace_back("independent", *independence.independent);
  if (const auto& test = independence.test) {
    fields.insert(fields.end(), {{"n", test->n},
                                 {"statistic", test->statistic},
                                 {"p_value", test->p_value},
                                 {"skipped_rows", test->skipped_rows}});
  }
  return fields;
}

Fields fields_of(const Normality& normality) {
  Json columns = Json::array();
  for (const NormalityTest& test : normality.qq_correlation) columns.push_back(test_json(test));
  return {{"n", normality.n},
          {"qq_correlation", columns},
          {"mardia_skewness", test_json(normality.mardia_skewness)},
          {"mardia_kurtosis", test_json(normality.mardia_kurtosis)},
          {"henze_zirkler", test_json(normality.henze_zirkler)},
          {"henze_zirkler_rows", normality.henze_zirkler_rows},
          {"replicates", normality.replicates},
          {"skipped_rows", normality.skipped_rows},
          {"plots", Json{{"qq", plot_json(normality.qq)}, {"chi2", plot_json(normality.chi2)}}}};
}

Fields fields_of(const Outliers& outliers) {
  return {{"n", outliers.n},
          {"alpha", outliers.alpha},
          {"cutoff", outliers.cutoff},
          {"squared_distances", outliers.squared_distances},
          {"skipped_rows", outliers.skipped_rows}};
}

Fields fields_of(const BoxCox& box_cox) {
  return {{"n", box_cox.n},
          {"lambdas", box_cox.transformation.lambdas},
          {"intervals", box_cox.intervals},
          {"scales", box_cox.transformation.scales},
          {"profile_lambdas", box_cox.profile_lambdas},
          {"profile_logliks", box_cox.profile_logliks},
          {"skipped_rows", box_cox.skipped_rows}};
}

Fields fields_of(const Repair& repair) {
  return {{"distance", repair.distance},
          {"largest_change", repair.largest_change},
          {"smallest_eigenvalue", repair.smallest_eigenvalue},
          {"iterations", repair.iterations},
          {"cov", repair.cov}};
}

}  // namespace mvnsim::results
