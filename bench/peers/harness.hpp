// What the C++ peers share. Like python_peers.py, a peer takes VALUES and then cases such as sample:f64:8, and prints
// one line of JSON for each case with its fastest variant.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace peer {

/// Draws with mean 1 and correlations 0.5^|i - j|.
template <class Real>
struct Problem {
  Problem(long dim, long values) : p(dim), n(std::max(values / dim / 8, 1L) * 8), mean(dim, 1), lower(dim * dim) {
    for (long i = 0; i < p; ++i) {
      // Entries that would be subnormal are zero, since those would slow a peer down.
      for (long j = std::max(0L, i - 60); j <= i; ++j) {
        lower[i * p + j] = static_cast<Real>(std::pow(0.5, i - j) * (j == 0 ? 1 : std::sqrt(0.75)));
      }
    }
  }

  /// The check takes this many rows from the end.
  [[nodiscard]] long rows_to_check() const { return std::min(n, std::max(400000 / p, 4000L)); }

  /// Whether the first and last coordinates have the right mean, variance and covariance with their neighbour.
  [[nodiscard]] bool is_plausible(const Real* rows) const {
    const auto count = static_cast<double>(rows_to_check());
    const auto has = [&](double expected, auto statistic) {
      double sum = 0;
      for (long r = 0; r < rows_to_check(); ++r) sum += statistic(rows + r * p);
      return std::abs(sum / count - expected) < 8 / std::sqrt(count);
    };
    bool plausible = true;
    for (const long j : {0L, p - 1}) {
      const long next = j > 0 ? j - 1 : std::min(1L, p - 1);
      plausible = plausible && has(1, [&](const Real* x) { return x[j]; }) &&
                  has(1, [&](const Real* x) { return (x[j] - 1) * (x[j] - 1); }) &&
                  has(next == j ? 1 : 0.5, [&](const Real* x) { return (x[j] - 1) * (x[next] - 1); });
    }
    return plausible;
  }

  long p;
  long n;  ///< A multiple of 8: cuRAND makes normals in pairs, and cuBLAS is fastest on aligned columns.
  std::vector<Real> mean;
  std::vector<Real> lower;  ///< Row-major.
};

struct Variant {
  std::string name;
  std::function<void()> run;  ///< Returns when the work is done.
};

inline double median_seconds(const Variant& variant, int runs) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    variant.run();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[runs / 2];
}

/// A Peer<Real> is made from a Problem, and has variants() and last_rows().
template <template <class> class Peer, class Real>
void time_draws(const std::string& name, const std::string& version, long p, long values) {
  const Problem<Real> problem(p, values);
  Peer<Real> peer(problem);
  const std::vector<Variant> variants = peer.variants();
  std::vector<double> trials;
  for (const Variant& variant : variants) {
    trials.push_back(INFINITY);
    try {
      const double seconds = std::min(median_seconds(variant, 1), median_seconds(variant, 1));
      if (!problem.is_plausible(peer.last_rows())) throw std::logic_error(variant.name + " gives wrong draws");
      trials.back() = seconds;
    } catch (const std::runtime_error& refusal) {  // A library may refuse a very long matrix.
      std::fprintf(stderr, "%s, p = %ld, %s: %s\n", name.c_str(), p, variant.name.c_str(), refusal.what());
    }
  }
  const Variant& best = variants[std::min_element(trials.begin(), trials.end()) - trials.begin()];
  std::printf(R"({"peer": "%s", "version": "%s", "operation": "sample", "dtype": "f%zu", "p": %ld, )"
              R"("variant": "%s", "values_per_second": %g})"
              "\n",
              name.c_str(), version.c_str(), 8 * sizeof(Real), p, best.name.c_str(),
              static_cast<double>(problem.n * p) / median_seconds(best, 9));
  std::fflush(stdout);
}

template <template <class> class Peer>
int run(const std::string& name, const std::string& version, int argc, char** argv) {
  int status = 0;
  for (int i = 2; i < argc; ++i) {
    const std::string which = argv[i];
    try {
      if (!which.starts_with("sample:")) continue;
      const long values = std::stol(argv[1]);
      const long p = std::stol(which.substr(which.rfind(':') + 1));
      if (which.starts_with("sample:f64:")) time_draws<Peer, double>(name, version, p, values);
      if (which.starts_with("sample:f32:")) time_draws<Peer, float>(name, version, p, values);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s, %s: %s\n", name.c_str(), which.c_str(), error.what());
      status = 1;
    }
  }
  return status;
}

inline void require_zero(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " returned " + std::to_string(status));
}

}  // namespace peer
