#include "host/check/reference_variates.hpp"

#include <algorithm>
#include <cmath>

#include "host/check/reference.hpp"
#include "host/check/worst_error.hpp"
#include "mvnsim/random/philox.hpp"
#include "mvnsim/random/scalar_lane.hpp"

namespace mvnsim::reference {
namespace {

/// Integers of Real's size.
template <class Real>
std::vector<std::uint64_t> integers(Place place, Index count) {
  std::vector<std::uint64_t> found;
  for (std::uint32_t block = 0; std::ssize(found) < count; ++block) {
    std::uint32_t words[1][4] = {{block, place.purpose + 256 * place.part + 65536 * place.line,
                                  static_cast<std::uint32_t>(place.row), static_cast<std::uint32_t>(place.row >> 32)}};
    random::philox<random::ScalarWords>(words, place.seed);
    for (int i = 0; i < 4; i += sizeof(Real) / 4) {
      found.push_back(sizeof(Real) == 4 ? words[0][i] : words[0][i] + (std::uint64_t{words[0][i | 1]} << 32));
    }
  }
  return found;
}

template <class Real>
Row uniforms(Place place, Index count) {
  Row values;
  for (const std::uint64_t bits : integers<Real>(place, count)) values.push_back(uniform<Real>(bits, 128));
  return values;
}

template <class Real>
Row normals(Place place, Index count) {
  const std::vector<std::uint64_t> bits = integers<Real>(place, count);
  Row values;
  for (std::size_t i = 0; i < bits.size(); i += 2) {
    for (const StandardNormal& normal : normal_pair<Real>(bits[i], bits[i + 1])) values.push_back(normal.value);
  }
  return values;
}

Place part_of(Place place, std::uint32_t part, Index line) {
  return {place.seed, place.row, place.purpose, part, static_cast<std::uint32_t>(line)};
}

}  // namespace

template <class Real>
Row variates(const std::string& law, Place place, Index count) {
  const std::string name = law.substr(0, law.find(':'));
  const long double a = name == law ? 0 : std::stod(law.substr(name.size() + 1));
  const bool heavy = name == "lognormal" || name == "t" || name == "pareto";
  if (sizeof(Real) == 4 && (heavy || (name == "bernoulli" && std::min(a, 1 - a) < 1.0L / 256))) {
    return variates<double>(law, place, count);
  }
  const Row u = uniforms<Real>(place, name == "t" ? 2 * count : count);
  Row x = name == "normal" || name == "lognormal" ? normals<Real>(place, count) : Row(count);
  x.resize(count);
  const long double e = std::exp(1.0L);
  for (Index i = 0; i < count; ++i) {
    if (name == "uniform") x[i] = (u[i] - 0.5L) * std::sqrt(12.0L);
    if (name == "exponential") x[i] = -std::log(u[i]) - 1;
    if (name == "bernoulli") x[i] = ((u[i] < static_cast<Real>(a) ? 1 : 0) - a) / std::sqrt(a * (1 - a));
    if (name == "lognormal") x[i] = (std::exp(x[i]) - std::sqrt(e)) / std::sqrt(e * (e - 1));
    if (name == "pareto") x[i] = (std::pow(u[i], -1 / a) - a / (a - 1)) / std::sqrt(a / (a - 2)) * (a - 1);
    if (name == "t")
      x[i] = std::sqrt((a - 2) * (std::pow(u[2 * i], -2 / a) - 1)) * std::cos(2 * std::acos(-1.0L) * u[2 * i + 1]);
  }
  return x;
}

template <class Real>
std::optional<Rows> bartlett(const Row& df, Place place, long double& rounding) {
  const Index p = std::ssize(df);
  const Row first_uniforms = uniforms<Real>(part_of(place, 1, 0), p);
  Rows factor;
  rounding = 0;
  for (Index i = 0; i < p; ++i) {
    Row& row = factor.emplace_back(normals<Real>(part_of(place, 0, i), i + 1));
    row.resize(p);
    for (Index j = 0; j < p; ++j) row[j] = j > i || df[j] <= 0 ? 0 : row[j];
    if (df[i] <= 0) continue;

    const long double shape = df[i] / 2;
    const long double d = shape + (shape < 1 ? 1 : 0) - 1.0L / 3;
    long double z = row[i];
    long double u = first_uniforms[i];
    for (Index retry = 1;; ++retry) {
      const long double w = 1 + z / std::sqrt(9 * d);
      const long double margin = w > 0 ? z * z / 2 + d * (1 - w * w * w + 3 * std::log(w)) - std::log(u) : -1;
      if (std::abs(margin) < 1000 * eps<Real>) return std::nullopt;
      if (margin > 0) {
        row[i] = std::sqrt(2 * d * w * w * w);
        rounding = std::max(rounding, 16 * eps<Real> * (1 + 1 / w));
        break;
      }
      z = normals<Real>(part_of(place, 3, i), 8 * retry)[8 * retry - 8];
      u = uniforms<Real>(part_of(place, 3, i), 8 * retry)[8 * retry - 4];
    }
    if (shape >= 1) continue;
    const long double logarithm = std::log(uniforms<Real>(part_of(place, 2, 0), 2)[df[i] <= 1 ? 0 : 1]) / df[i];
    row[i] *= std::exp(logarithm);
    rounding += 8 * eps<Real> * (1 - logarithm);
  }
  return factor;
}

template Row variates<float>(const std::string&, Place, Index);
template Row variates<double>(const std::string&, Place, Index);
template std::optional<Rows> bartlett<float>(const Row&, Place, long double&);
template std::optional<Rows> bartlett<double>(const Row&, Place, long double&);

}  // namespace mvnsim::reference
