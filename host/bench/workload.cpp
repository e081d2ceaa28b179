#include "host/bench/workload.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/bench/matrix_workloads.hpp"
#include "host/check/family_trials.hpp"

namespace mvnsim::bench {
namespace {

template <class Real>
class OnDraws : public Workload {
 public:
  OnDraws(const Subject& subject, Device device, Index values)
      : expected_(subject.expected),
        normal_(subject.parameters.mean, subject.parameters.covariance, device),
        n_(std::max<Index>(values / normal_.dim(), 2)) {}

 protected:
  /// Whether error(begin, end) is within bounds on a few rows at each of nine places, the first and last among them.
  template <class Error>
  [[nodiscard]] bool holds_on_spread_rows(Error error) const {
    constexpr Index gaps = 8;
    const Index rows = std::min<Index>(n_, normal_.dim() <= 128 ? 40 : 2);
    bool holds = true;
    for (Index i = 0; i <= gaps; ++i) {
      const Index begin = (n_ - rows) / gaps * i + (i == gaps ? (n_ - rows) % gaps : 0);
      holds = holds && error(begin, begin + rows) <= 1;
    }
    return holds;
  }

  /// For a triangular product, and `extra` multiply-adds a value.
  [[nodiscard]] Cost product_cost(double extra, bool in_float64 = sizeof(Real) == 8) const {
    const auto p = static_cast<double>(normal_.dim());
    Cost cost{static_cast<double>(n_) * p};
    (in_float64 ? cost.float64_flops : cost.float32_flops) = cost.values * (p + 1 + 2 * extra);
    return cost;
  }

  [[nodiscard]] Cost draw_cost() const {
    Cost cost = product_cost(0);
    cost.bytes_written = cost.values * sizeof(Real);
    return cost;
  }

  const reference::Distribution& expected_;
  Normal<Real> normal_;
  Index n_;
};

/// Each run has its own seed, so that the check cannot pass on an earlier run's output.
template <class Real>
class Sample final : public OnDraws<Real> {
 public:
  using OnDraws<Real>::OnDraws;

  void run() override { this->normal_.sample(draws_.view(), {++seed_}); }
  [[nodiscard]] bool check() const override {
    return this->holds_on_spread_rows([&](Index begin, Index end) {
      return this->expected_.template draw_error<Real>(to_host(draws_.rows(begin, end)),
                                                       {seed_, static_cast<std::uint64_t>(begin)});
    });
  }
  [[nodiscard]] Cost cost() const override { return this->draw_cost(); }

 private:
  Matrix<Real> draws_{this->n_, this->normal_.dim(), this->normal_.device()};
  std::uint64_t seed_ = 0;
};

template <class Real>
class SampleToHost final : public OnDraws<Real> {
 public:
  using OnDraws<Real>::OnDraws;

  void run() override {
    last_rows_.clear();
    sample_chunks(this->normal_, this->n_, {++seed_}, [&](MatrixView<const Real> chunk, Position at) {
      const Index last = chunk.rows() - 1;
      last_rows_.emplace_back(to_host(chunk.rows(last, last + 1)), Position{at.seed, at.first + last});
    });
  }
  [[nodiscard]] bool check() const override {
    return std::ranges::all_of(last_rows_, [&](const auto& row) {
      return this->expected_.template draw_error<Real>(row.first, row.second) <= 1;
    });
  }
  [[nodiscard]] Cost cost() const override { return this->draw_cost(); }

 private:
  std::vector<std::pair<Matrix<Real>, Position>> last_rows_;
  std::uint64_t seed_ = 0;
};

template <class Real>
class Logpdf final : public OnDraws<Real> {
 public:
  using OnDraws<Real>::OnDraws;

  void run() override { this->normal_.logpdf(points_, values_.view()); }
  [[nodiscard]] bool check() const override {
    return this->holds_on_spread_rows([&](Index begin, Index end) {
      return this->expected_.template logpdf_error<Real>(to_host(points_.rows(begin, end)),
                                                         to_host(values_.view().slice(begin, end)));
    });
  }
  [[nodiscard]] Cost cost() const override {
    Cost cost = this->product_cost(1);
    cost.bytes_read = cost.values * sizeof(Real);
    cost.bytes_written = static_cast<double>(this->n_) * sizeof(Real);
    return cost;
  }

 private:
  Matrix<Real> points_ = this->normal_.sample(this->n_, {});
  Vector<Real> values_{this->n_, this->normal_.device()};
};

template <class Real>
class MeanAndCovariance final : public OnDraws<Real> {
 public:
  using OnDraws<Real>::OnDraws;

  void run() override { result_ = moments(points_); }

  /// The reference would take too long on all rows. It gets the first ones, and the timed result is held to seven
  /// standard errors of the truth.
  [[nodiscard]] bool check() const override {
    const Index p = this->normal_.dim();
    const auto first_rows = points_.rows(0, std::min(this->n_, std::clamp<Index>(20000000 / (p * p), 2, 10000)));
    bool holds = result_.n == this->n_ && reference::moments_error<Real>(to_host(first_rows), moments(first_rows)) <= 1;

    const MatrixView<const double> truth = this->normal_.covariance();
    const double limit = 7 / std::sqrt(static_cast<double>(this->n_ - 1));
    for (Index i = 0; i < p; ++i) {
      holds = holds && std::abs(result_.mean[i] - this->normal_.mean()[i]) <= limit * std::sqrt(truth(i, i));
      for (Index j = 0; j < p; ++j) {
        const double scale = std::sqrt(truth(i, i) * truth(j, j));
        holds = holds && std::abs(result_.cov(i, j) - truth(i, j)) <= (std::sqrt(2) + limit) * limit * scale;
      }
    }
    return holds;
  }
  [[nodiscard]] Cost cost() const override {
    Cost cost = this->product_cost(0, true);
    cost.bytes_read = cost.values * sizeof(Real);
    return cost;
  }

 private:
  Matrix<Real> points_ = this->normal_.sample(this->n_, {});
  Moments result_;
};

template <class Real>
class Factoring final : public Workload {
 public:
  Factoring(const Subject& subject, Device device) : subject_(subject), device_(device) {}

  void run() override { normal_.emplace(subject_.parameters.mean, subject_.parameters.covariance, device_); }
  [[nodiscard]] bool check() const override {
    return normal_ && subject_.expected.draw_error<Real>(to_host(normal_->sample(4, {})), {}) <= 1;
  }
  [[nodiscard]] Cost cost() const override {
    const auto p = static_cast<double>(subject_.parameters.mean.size());
    return {p * p, p * p * sizeof(double), p * p * sizeof(double), 0, p * p * p / 3};
  }

 private:
  const Subject& subject_;
  Device device_;
  std::optional<Normal<Real>> normal_;
};

/// Its limit is only that of one triangular product.
class FamilyTrial final : public Workload {
 public:
  FamilyTrial(const Case& which, const Subject& subject, Device device, Index values)
      : trial_(reference::family_trial(which.operation, subject.parameters, subject.expected, device, values / 4, 1)),
        flops_per_value_(which.operation == "low_rank" ? 20 : static_cast<double>(which.p + 1)) {}

  void run() override { trial_.run(); }
  [[nodiscard]] bool check() const override { return trial_.error() <= 1; }
  [[nodiscard]] Cost cost() const override {
    const auto values = static_cast<double>(trial_.values);
    return {.values = values, .float64_flops = values * flops_per_value_};
  }

 private:
  reference::Trial trial_;
  double flops_per_value_;
};

template <class Real>
std::unique_ptr<Workload> prepare_in(const std::string& operation, const Subject& subject, Device device,
                                     Index values) {
  if (operation == "sample") return std::make_unique<Sample<Real>>(subject, device, values);
  if (operation == "logpdf") return std::make_unique<Logpdf<Real>>(subject, device, values);
  if (operation == "moments") return std::make_unique<MeanAndCovariance<Real>>(subject, device, values);
  if (operation == "sample_to_host") return std::make_unique<SampleToHost<Real>>(subject, device, values);
  return std::make_unique<Factoring<Real>>(subject, device);
}

}  // namespace

double Cost::least_seconds(const Ceilings& ceilings) const {
  return std::max({bytes_read / ceilings.read_bytes_per_second, bytes_written / ceilings.write_bytes_per_second,
                   float32_flops / ceilings.float32_flops + float64_flops / ceilings.float64_flops});
}

std::unique_ptr<Workload> prepare(const Case& which, const Subject& subject, Device device, Index values) {
  if (which.is_of_family()) return std::make_unique<FamilyTrial>(which, subject, device, values);
  if (auto workload = prepare_matrices(which, subject, device, values)) return workload;
  return which.float32 ? prepare_in<float>(which.operation, subject, device, values)
                       : prepare_in<double>(which.operation, subject, device, values);
}

}  // namespace mvnsim::bench
