// Householder's reduction, then the QR algorithm with Wilkinson's shift (Golub and Van Loan, section 8.3). All the
// O(p³) work acts on rows, and so on each strip of columns alone: threads share the strips, which stay in their caches.
#include "kernels/cpu/eigen.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/parallel.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::cpu {
namespace {

/// Beside a largest entry near 1, anything smaller counts as zero. Its square is still a normal number.
constexpr double negligible = 0x1p-500;
constexpr double epsilon = 0x1p-53;

class Strips {
 public:
  Strips(Index p, Index width)
      : p_(p), width_(width), count_(ceil_div(p, width)), data_(make_owned<double>(count_ * width * p)) {}

  [[nodiscard]] Index padded() const { return count_ * width_; }
  double& operator()(Index i, Index j) { return data_[(j / width_ * p_ + i) * width_ + j % width_]; }

  /// Calls run(strip, its first column) from the one that holds column `from`. A strip keeps to one thread.
  template <class Run>
  void for_each(Index from, Index work_per_column, const Run& run) {
    const Index first = from / width_;
    const int threads = threads_for(count_ - first, width_ * work_per_column);
    for_each_task(threads, threads, [&](Index task) {
      for (Index s = first; s < count_; ++s) {
        if (s % threads == task) run(data_.get() + s * p_ * width_, s * width_);
      }
    });
  }

  template <class Entry>
  void fill(const Entry& entry) {
    for_each(0, p_ * tuning::work_per_value_read, [&](double* strip, Index left) {
      for (Index i = 0; i < p_; ++i) {
        for (Index j = left; j < left + width_; ++j) *strip++ = j < p_ ? entry(i, j) : 0;
      }
    });
  }

 private:
  Index p_;
  Index width_;
  Index count_;
  Owned<double> data_;
};

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;  ///< Entry k joins k and k + 1.
  std::vector<double> taus;
};

/// Turns u[first..] into the reflector that leaves only its first entry, and returns tau and that entry.
std::pair<double, double> make_reflector(double* u, Index first, Index end) {
  const double head = u[first];
  const double tail = std::inner_product(u + first + 1, u + end, u + first + 1, 0.0);
  if (tail < negligible * negligible) return {0, head};
  const double kept = -std::copysign(std::sqrt(head * head + tail), head);
  for (Index j = first + 1; j < end; ++j) u[j] /= head - kept;
  u[first] = 1;
  return {(kept - head) / kept, kept};
}

/// Row k of `reflectors` receives step k's. Each step's update waits for the next one's pass over the matrix.
Tridiagonal reduce(const LaneKernels& kernels, Strips& a, MatrixView<double> reflectors) {
  const Index p = reflectors.rows();
  Tridiagonal t{std::vector<double>(p), std::vector<double>(p), std::vector<double>(p)};
  std::vector<double> v(a.padded());
  std::vector<double> w(a.padded());
  std::vector<double> product(a.padded());
  for (Index k = 0; k < p; ++k) {
    double* const u = &reflectors(k, 0);
    for (Index j = k; j < p; ++j) u[j] = a(k, j) - (v[k] * w[j] + w[k] * v[j]);
    t.diagonal[k] = u[k];
    if (k + 1 == p) break;
    std::tie(t.taus[k], t.beside[k]) = make_reflector(u, k + 1, p);
    a.for_each(k + 1, 4 * (p - k), [&](double* strip, Index left) {
      kernels.update_and_multiply(strip, left, k + 1, p, v.data(), w.data(), u, product.data());
    });
    const double along = t.taus[k] / 2 * std::inner_product(u + k + 1, u + p, product.begin() + k + 1, 0.0);
    v[k] = w[k] = 0;
    for (Index j = k + 1; j < p; ++j) {
      v[j] = u[j];
      w[j] = t.taus[k] * (product[j] - along * u[j]);
    }
  }
  return t;
}

/// Fills `product` with that of the reflectors, whose rows lose what stands before them.
void accumulate(const LaneKernels& kernels, const Tridiagonal& t, MatrixView<double> reflectors, Strips& product) {
  const Index p = reflectors.rows();
  constexpr Index count = Reflections::count;
  std::vector<Reflections> all(ceil_div(p - 1, count));
  for (Index k = 0; k < count * std::ssize(all); ++k) {
    // The last row has no reflector, and fills up the last set.
    const Index row = std::min(k, p - 1);
    double* const u = &reflectors(row, 0);
    std::fill_n(u, row + 1, 0.0);
    Reflections& set = all[k / count];
    const Index a = k % count;
    set.u[a] = u;
    set.tau[a] = t.taus[row];
    for (Index b = 0; b < a; ++b) set.overlap[a][b] = std::inner_product(u + row, u + p, set.u[b] + row, 0.0);
  }
  product.fill([](Index i, Index j) { return i == j ? 1.0 : 0.0; });
  for (Index first = 0; first < std::ssize(all); first += tuning::eigen_batch / 2) {
    const Index last = std::min(first + tuning::eigen_batch / 2, std::ssize(all));
    product.for_each(0, 2 * count * (last - first) * (p - count * first), [&](double* strip, Index /*left*/) {
      for (Index set = first; set < last; ++set) kernels.reflect(strip, count * set + 1, p, all[set]);
    });
  }
}

/// One QR step on rows [begin, end), which appends its rotations.
void sweep(Tridiagonal& t, Index begin, Index end, std::vector<Rotation>& rotations) {
  double* const d = t.diagonal.data();
  double* const e = t.beside.data();
  const double half_gap = (d[end - 2] - d[end - 1]) / 2;
  const double corner = e[end - 2] * e[end - 2];
  double x =
      d[begin] - d[end - 1] + corner / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + corner), half_gap));
  double bulge = e[begin];
  for (Index k = begin; k + 1 < end; ++k) {
    const double length = std::sqrt(x * x + bulge * bulge);
    const auto [c, s] =
        rotations.emplace_back(length > negligible ? Rotation{x / length, bulge / length} : Rotation{1, 0});
    if (k > begin) e[k - 1] = length > negligible ? length : 0;
    const double mixed = s * (d[k + 1] - d[k]) + 2 * c * e[k];
    d[k] += s * mixed;
    d[k + 1] -= s * mixed;
    x = e[k] = c * mixed - e[k];
    if (k + 2 == end) break;
    bulge = s * e[k + 1];
    e[k + 1] *= c;
  }
}

/// Leaves the eigenvalues on the diagonal, and applies the rotations to `vectors` if there are any.
void diagonalise(const LaneKernels& kernels, Tridiagonal& t, Strips* vectors) {
  std::vector<Rotation> rotations;
  std::vector<std::pair<Index, Index>> sweeps;
  const auto apply = [&] {
    if (vectors != nullptr && !sweeps.empty()) {
      vectors->for_each(0, 4 * std::ssize(rotations), [&](double* strip, Index /*left*/) {
        const Rotation* next = rotations.data();
        for (const auto& [begin, end] : sweeps) {
          kernels.rotate(strip, begin, end, next);
          next += end - begin - 1;
        }
      });
    }
    rotations.clear();
    sweeps.clear();
  };

  // Entries are judged beside their neighbours, so that small eigenvalues keep their digits; where that stalls, beside
  // the whole matrix.
  constexpr int patience = 30;
  int stalled = 0;
  const auto splits_after = [&](Index k) {
    const double limit = epsilon * epsilon * (stalled < patience ? std::abs(t.diagonal[k] * t.diagonal[k + 1]) : 1);
    if (t.beside[k] * t.beside[k] <= limit + negligible * negligible) t.beside[k] = 0;
    return t.beside[k] == 0;
  };
  for (Index end = std::ssize(t.diagonal); end > 1;) {
    Index begin = end - 1;
    while (begin > 0 && !splits_after(begin - 1)) --begin;
    if (begin == end - 1) {
      --end;
      stalled = 0;
      continue;
    }
    if (++stalled > 10 * patience) throw Error("the eigenvalues did not converge");
    sweep(t, begin, end, rotations);
    sweeps.emplace_back(begin, end);
    if (std::ssize(sweeps) == tuning::eigen_batch) apply();
  }
  apply();
}

}  // namespace

void eigen(const LaneKernels& kernels, MatrixView<double> matrix, VectorView<double> values, bool with_vectors) {
  const Index p = matrix.rows();
  Strips strips(p, kernels.strip_width);
  strips.fill([&](Index i, Index j) { return std::abs(matrix(i, j)) < negligible ? 0 : matrix(i, j); });
  Tridiagonal t = reduce(kernels, strips, matrix);

  if (with_vectors) accumulate(kernels, t, matrix, strips);
  diagonalise(kernels, t, with_vectors ? &strips : nullptr);

  std::vector<Index> order(p);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return t.diagonal[k]; });
  for (Index i = 0; i < p; ++i) values[i] = t.diagonal[order[i]];
  if (!with_vectors) return;
  strips.for_each(0, p * tuning::work_per_value_read, [&](const double* strip, Index left) {
    for (Index i = 0; i < p; ++i) {
      std::copy_n(strip + order[i] * kernels.strip_width, std::min(kernels.strip_width, p - left), &matrix(i, left));
    }
  });
}

}  // namespace mvnsim::cpu
