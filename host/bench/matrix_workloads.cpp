#include "host/bench/matrix_workloads.hpp"

#include <algorithm>
#include <cmath>

#include "host/check/reference_matrices.hpp"

namespace mvnsim::bench {
namespace {

template <class Real>
Normal<Real> normal_of(const Subject& subject, Device device) {
  return {subject.parameters.mean, subject.parameters.covariance, device};
}

/// A draw and a density each take two products or solves of triangles, of p³/6 multiply-adds.
template <class Real>
class WishartWork final : public Workload {
 public:
  WishartWork(const Subject& subject, Device device, Index values, bool densities)
      : p_(subject.parameters.mean.size()),
        truth_{subject.expected, 2 * static_cast<double>(p_) + 2.5, false},
        wishart_(truth_.df, normal_of<Real>(subject, device)),
        matrices_(wishart_.sample(std::max<Index>(values / (p_ * p_), 2), {seed_})),
        values_(densities ? matrices_.rows() : 0, device) {}

  void run() override {
    values_.size() > 0 ? wishart_.logpdf(matrices_, values_.view()) : wishart_.sample(matrices_.view(), {++seed_});
  }

  [[nodiscard]] bool check() const override {
    const Index n = matrices_.rows();
    const Index count = std::clamp<Index>(100000 / (p_ * p_ * p_), 1, std::min<Index>(n, 40));
    return std::ranges::all_of(std::vector{Index{0}, n - count}, [&](Index first) {
      const Matrix<Real> some = to_host(matrices_.rows(first, first + count));
      if (values_.size() == 0) return truth_.draw_error<Real>(some, {seed_, static_cast<std::uint64_t>(first)}) <= 1;
      return truth_.logpdf_error<Real>(some, to_host(values_.view().slice(first, first + count))) <= 1;
    });
  }

  [[nodiscard]] Cost cost() const override {
    Cost cost{static_cast<double>(matrices_.view().size())};
    (values_.size() > 0 ? cost.bytes_read : cost.bytes_written) = cost.values * sizeof(Real);
    (values_.size() > 0 || sizeof(Real) == 8 ? cost.float64_flops : cost.float32_flops) =
        cost.values * static_cast<double>(p_ + 3) * 2 / 3;
    return cost;
  }

 private:
  Index p_;
  reference::WishartCase truth_;
  Wishart<Real> wishart_;
  std::uint64_t seed_ = 0;
  Matrix<Real> matrices_;
  Vector<Real> values_;
};

/// A whole study of one size, from its set-up to its results. A value is one coordinate of one observation, so a normal
/// parent is run by brute force. It stores nothing, and takes eight times the values of other cases.
template <class Real>
class CltWork final : public Workload {
 public:
  CltWork(const Case& which, const Subject& subject, Device device, Index values)
      : subject_(subject),
        parent_(parent_of(which.parent, normal_of<Real>(subject, device))),
        options_{.sizes = {which.n},
                 .replicates = std::max<Index>(8 * values / which.p / std::max<Index>(which.n, 1), 2)} {}

  void run() override {
    ++options_.seed;
    result_ = clt_study(parent_, options_);
  }

  /// The timed result is held to its exact expectation. The reference gets a small study, if it has that parent.
  [[nodiscard]] bool check() const override {
    const Index p = parent_.dim();
    const CltSize& size = result_.sizes[0];
    double trace = 0;
    for (Index i = 0; i < p; ++i) trace += parent_.moments().covariance()(i, i);
    const double ratio = size.mean_error.value / std::sqrt(trace / static_cast<double>(size.n));
    if (!(std::abs(ratio - 1) <= 8 / std::sqrt(static_cast<double>(options_.replicates)))) return false;
    if (parent_.name() == "data" || parent_.name() == "normal") return true;

    const reference::SampleCase truth{subject_.expected, parent_.name(), 4 * p + 100};
    const Index count = std::clamp<Index>(30000 / (p * p * p), 1, 50);
    const CltStudy small = clt_study(parent_, {.sizes = {truth.n}, .replicates = count, .seed = options_.seed});
    return truth.clt_error<Real>(small.sizes[0], count, options_.seed) <= 1;
  }

  [[nodiscard]] Cost cost() const override {
    const auto p = static_cast<double>(parent_.dim());
    const double values = static_cast<double>(options_.replicates) * static_cast<double>(options_.sizes[0]) * p;
    return {.values = values, .float64_flops = values * (p + 3)};
  }

 private:
  static Parent<Real> parent_of(const std::string& name, const Normal<Real>& normal) {
    if (name != "data") return Parent<Real>(normal, name).by_brute_force();
    constexpr Index table_rows = 1000;
    const Normal<double> source(normal.mean(), normal.covariance());
    return Parent<Real>::resampling(source.sample(table_rows, {}), normal.device());
  }

  const Subject& subject_;
  Parent<Real> parent_;
  CltOptions options_;
  CltStudy result_;
};

template <class Real>
std::unique_ptr<Workload> prepare_in(const Case& which, const Subject& subject, Device device, Index values) {
  if (which.operation == "clt") return std::make_unique<CltWork<Real>>(which, subject, device, values);
  if (!which.operation.starts_with("wishart")) return nullptr;
  return std::make_unique<WishartWork<Real>>(subject, device, values, which.operation != "wishart");
}

}  // namespace

std::unique_ptr<Workload> prepare_matrices(const Case& which, const Subject& subject, Device device, Index values) {
  return which.float32 ? prepare_in<float>(which, subject, device, values)
                       : prepare_in<double>(which, subject, device, values);
}

}  // namespace mvnsim::bench
