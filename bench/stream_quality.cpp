// Tests the draws as users get them. Usage:
//   mvnsim_stream_quality words f64|f32 SEEDS   uniform 32-bit words without end, for `dieharder -g 200`
//   mvnsim_stream_quality fit f64|f32 COUNT     the fit and the tails of that many normals
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "mvnsim/mvnsim.hpp"

namespace {

using namespace mvnsim;  // NOLINT(google-build-using-namespace)

/// It is odd, so rows end in the middle of a Philox block.
constexpr Index dim = 7;
constexpr Index chunk_rows = 2048;

double upper_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

template <class Real>
Normal<Real> standard() {
  Matrix<double> identity(dim, dim);
  for (Index i = 0; i < dim * dim; ++i) identity.data()[i] = i % (dim + 1) == 0 ? 1 : 0;
  const std::vector<double> zeros(dim);
  return {zeros, identity};
}

/// The leading half of the bits of Φ(z), for the same entry of the seeds 1, 2, … in turn.
template <class Real, class Word>
void write_words(Index seeds) {
  set_num_threads(1);
  const Normal<Real> normal = standard<Real>();
  Matrix<Real> draws(chunk_rows, dim);
  std::vector<Word> words(seeds * chunk_rows * dim);
  constexpr double range = std::numeric_limits<Word>::max() + 1.0;
  for (std::uint64_t first = 0;; first += chunk_rows) {
    for (Index seed = 0; seed < seeds; ++seed) {
      normal.sample(draws.view(), {static_cast<std::uint64_t>(seed + 1), first});
      for (Index i = 0; i < chunk_rows * dim; ++i) {
        words[i * seeds + seed] = static_cast<Word>(std::min(upper_tail(-draws.data()[i]) * range, range - 1));
      }
    }
    if (std::fwrite(words.data(), sizeof(Word), words.size(), stdout) != words.size()) return;
  }
}

constexpr int bins_per_unit = 256;
constexpr int half_bins = 16 * bins_per_unit;
using Counts = std::vector<Index>;

template <class Real>
Counts histogram(Index chunks) {
  const Normal<Real> normal = standard<Real>();
  Counts counts(Index{2} * half_bins);
#pragma omp parallel default(none) shared(normal, counts, chunks)
  {
    Matrix<Real> draws(chunk_rows, dim);
    Counts own(counts.size());
    std::vector<int> bins(chunk_rows * dim);
#pragma omp for schedule(dynamic, 64)
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      normal.sample(draws.view(), {1, static_cast<std::uint64_t>(chunk * chunk_rows)});
      std::transform(draws.data(), draws.data() + bins.size(), bins.begin(),
                     [](double z) { return static_cast<int>(z * bins_per_unit + half_bins); });
      for (const int bin : bins) ++own.at(bin);
    }
#pragma omp critical
    std::transform(own.begin(), own.end(), counts.begin(), counts.begin(), std::plus<>());
  }
  return counts;
}

Index beyond(const Counts& counts, double z) {
  const auto inside = static_cast<Index>(z * bins_per_unit);
  return std::reduce(counts.begin(), counts.begin() + half_bins - inside) +
         std::reduce(counts.begin() + half_bins + inside, counts.end());
}

void report_fit(const Counts& counts) {
  const auto total = static_cast<double>(beyond(counts, 0));
  // Every bin within this expects more than 40 of 10^11.
  constexpr double fitted = 5.5;
  constexpr int inner = static_cast<int>(fitted * bins_per_unit);
  const auto term = [&](Index found, double probability) {
    return std::pow(static_cast<double>(found) - total * probability, 2) / (total * probability);
  };
  double chi2 = term(beyond(counts, fitted), 2 * upper_tail(fitted));
  for (int bin = 0; bin < inner; ++bin) {
    const double probability = upper_tail(1.0 * bin / bins_per_unit) - upper_tail((bin + 1.0) / bins_per_unit);
    chi2 += term(counts[half_bins + bin], probability) + term(counts[half_bins - 1 - bin], probability);
  }
  fmt::print("{:.4g} normals: chi-squared {:.0f} on {} degrees of freedom, p = {:.2f}\n", total, chi2, 2 * inner,
             cdf(complement(boost::math::chi_squared(2 * inner), chi2)));
  for (const double z : {3.0, 4.0, 5.0, 5.5, 6.0, 6.5, 7.0}) {
    const boost::math::poisson law(2 * total * upper_tail(z));
    const auto found = static_cast<double>(beyond(counts, z));
    const double at_most = cdf(law, found);
    fmt::print("beyond {}: {:.0f} found, {:.1f} expected, two-sided p = {:.2f}\n", z, found, law.mean(),
               std::min(1.0, 2 * std::min(at_most, 1 - at_most + pdf(law, found))));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 3) throw InvalidArgument("usage: mvnsim_stream_quality words|fit f64|f32 NUMBER");
  const bool narrow = arguments[1] == "f32";
  const auto number = static_cast<Index>(std::stod(arguments[2]));
  if (arguments[0] == "words") {
    narrow ? write_words<float, std::uint16_t>(number) : write_words<double, std::uint32_t>(number);
  } else {
    const Index chunks = number / (chunk_rows * dim) + 1;
    report_fit(narrow ? histogram<float>(chunks) : histogram<double>(chunks));
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
