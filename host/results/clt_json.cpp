#include "host/results/clt_json.hpp"

#include <cmath>

namespace mvnsim::results {
namespace {

Json histogram_json(const Histogram& histogram) {
  return {{"low", histogram.low}, {"width", histogram.width}, {"counts", histogram.counts}};
}

}  // namespace

Json as_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return {};
  return {{"value", estimate->value}, {"se", std::isnan(estimate->se) ? Json() : Json(estimate->se)}};
}

Json as_json(const CltSize& size) {
  return {{"n", size.n},
          {"failed", size.failed},
          {"mean_error", as_json(size.mean_error)},
          {"cov_error", as_json(size.cov_error)},
          {"coverage", as_json(size.coverage)},
          {"hotelling_size", as_json(size.hotelling_size)},
          {"ks_chi2", size.ks_chi2},
          {"ks_marginal", size.ks_marginal},
          {"ks_noise_floor", size.ks_noise_floor}};
}

Json as_json(const CltStudy& study) {
  Json sizes = Json::array();
  for (const CltSize& size : study.sizes) {
    Json& entry = sizes.emplace_back(as_json(size));
    entry["histograms"] = {{"distance", histogram_json(size.distances)}, {"marginal", histogram_json(size.marginals)}};
    for (const Power& power : size.power) {
      entry["shifts"].push_back(
          {{"distance", power.distance}, {"power", as_json(power.rejected)}, {"exact_power", power.exact}});
    }
  }
  return {{"sizes", sizes},
          {"rates",
           {{"mean_error", as_json(study.rates.mean_error)},
            {"cov_error", as_json(study.rates.cov_error)},
            {"ks_chi2", as_json(study.rates.ks_chi2)},
            {"ks_marginal", as_json(study.rates.ks_marginal)}}}};
}

}  // namespace mvnsim::results
