#include "host/studies/parent_law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>

#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

/// Beyond this, t is normal and Pareto is exponential to more digits than any study can tell.
constexpr double max_parameter = 1e12;
/// A 52-bit uniform gives a probability of 10^-9 to seven digits; a float32 one gives 1/256 to as many.
constexpr double least_probability = 1e-9;
constexpr double least_float_probability = 1.0 / 256;

template <class Distribution>
double upper_quantile(const Distribution& distribution, double probability) {
  return boost::math::quantile(boost::math::complement(distribution, probability));
}

ParentLaw student(double df) {
  const boost::math::students_t law(df);
  return {fmt::format("t:{}", df),
          {Family::student, 1 / df, std::sqrt(df - 2)},
          Tails::of_quantiles([&](double u) { return upper_quantile(law, u / 2) * std::sqrt(1 - 2 / df); }, df),
          df > 4 ? std::optional(6 / (df - 4)) : std::nullopt};
}

ParentLaw pareto(double alpha) {
  const double scale = (alpha - 1) * std::sqrt(1 - 2 / alpha);
  const double offset = -std::sqrt(1 - 2 / alpha);
  const double excess = 6 * (((alpha + 1) * alpha - 6) * alpha - 2) / (alpha * (alpha - 3) * (alpha - 4));
  return {fmt::format("pareto:{}", alpha),
          {Family::pareto, 1 / (2 * alpha), scale, offset},
          Tails::of_quantiles([&](double u) { return scale * std::expm1(-std::log(u) / alpha) + offset; }, alpha),
          alpha > 4 ? std::optional(excess) : std::nullopt};
}

ParentLaw bernoulli(double q, bool float32) {
  const double sd = std::sqrt(q * (1 - q));
  return {fmt::format("bernoulli:{}", q),
          {Family::bernoulli, q, 1 / sd, -q / sd, float32 && std::min(q, 1 - q) >= least_float_probability},
          Tails({{(1 - q) / q, q}, {q / (1 - q), 1 - q}}),
          1 / (q * (1 - q)) - 6};
}

ParentLaw with_parameter(const std::string& name, const std::string& parameter, bool float32) {
  double value = NAN;
  const char* const end = parameter.data() + parameter.size();
  if (std::from_chars(parameter.data(), end, value).ptr != end || std::isnan(value)) {
    throw InvalidArgument(fmt::format("the parent {} needs a number after a colon, as in {}:{}", name, name,
                                      name == "bernoulli" ? "0.3" : "5"));
  }
  if (name == "bernoulli") {
    if (value >= least_probability && value <= 1 - least_probability) return bernoulli(value, float32);
    throw InvalidArgument(fmt::format("the parent bernoulli:{} needs a probability from 1e-9 to 1 - 1e-9", parameter));
  }
  if (!(value > 2)) {
    throw InvalidArgument(
        fmt::format("the parent {}:{} has no finite variance, so the central limit theorem does not apply; it needs a "
                    "number above 2",
                    name, parameter));
  }
  if (value > max_parameter)
    throw InvalidArgument(fmt::format("the parent {}:{} is above the limit of 1e12", name, parameter));
  return name == "t" ? student(value) : pareto(value);
}

}  // namespace

ParentLaw parse_parent_law(std::string_view text, bool float32) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (letter != ' ') plain += static_cast<char>(std::tolower(letter));
  }
  const std::string name = plain.substr(0, plain.find(':'));
  if (name == "t" || name == "pareto" || name == "bernoulli") {
    return with_parameter(name, plain.substr(std::min(name.size() + 1, plain.size())), float32);
  }
  const auto z = [](double u) { return upper_quantile(boost::math::normal(), u); };
  if (plain == "normal") {
    return {name, {.float32 = float32}, Tails::of_quantiles([&](double u) { return z(u / 2); }), 0};
  }
  if (plain == "uniform") {
    constexpr double half_width = std::numbers::sqrt3;
    return {name,
            {Family::uniform, 0, 2 * half_width, -half_width, float32},
            Tails::of_quantiles([](double u) { return half_width * (1 - u); }),
            -1.2};
  }
  if (plain == "exponential") {
    return {name,
            {Family::exponential, 0, 0.5, -1, float32},
            Tails::of_quantiles([](double u) { return -std::log(u) - 1; }),
            6};
  }
  if (plain == "lognormal") {
    constexpr double e = std::numbers::e;
    const double scale = 1 / std::sqrt(e - 1);
    return {name,
            {Family::lognormal, 0, scale},
            Tails::of_quantiles([&](double u) { return scale * std::expm1(z(u) - 0.5); }),
            ((e + 2) * e + 3) * e * e - 6};
  }
  throw InvalidArgument(
      fmt::format("the parent '{}' is not one of normal, uniform, exponential, lognormal, t:DF, bernoulli:Q and "
                  "pareto:ALPHA, nor a table to resample",
                  text));
}

}  // namespace mvnsim
