// Rejection from the tilted proposals of Genz's integrand. Attempt t of row i has uniforms of its own, and a row takes
// its first success, so it does not matter how the attempts are grouped.
#include <numeric>

#include "host/integration/interval.hpp"
#include "host/integration/sobol.hpp"
#include "host/integration/tilting.hpp"
#include "host/runtime/arguments.hpp"
#include "mvnsim/probability.hpp"

namespace mvnsim {
namespace {

/// With this, the 2^24 attempts that the stream has for a row fail with a probability below 1e-60.
constexpr double least_acceptance = 1e-5;

/// The nearest float32 on the inner side of each bound.
Bounds rounded_inwards(Bounds bounds) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  for (Index j = 0; j < bounds.lower.size(); ++j) {
    auto lower = static_cast<float>(bounds.lower[j]);
    auto upper = static_cast<float>(bounds.upper[j]);
    if (lower < bounds.lower[j]) lower = std::nextafter(lower, infinity);
    if (upper > bounds.upper[j]) upper = std::nextafter(upper, -infinity);
    if (lower > upper) {
      throw InvalidArgument(fmt::format("no float32 lies between the bounds of variable {} (counting from 1)", j + 1));
    }
    bounds.lower[j] = lower;
    bounds.upper[j] = upper;
  }
  return bounds;
}

}  // namespace

class TruncatedSampler {
 public:
  TruncatedSampler(const Normal<double>& normal, const Bounds& bounds, bool float32)
      : device(normal.device()), dim(normal.dim()), mean_(to_device(normal.mean(), device)) {
    const Box box(normal.model(), bounds, true);
    if (const Index j = box.impossible; j >= 0) {
      throw InvalidArgument(fmt::format("variable {} (counting from 1) has no probability between {} and {}", j + 1,
                                        bounds.lower[j], bounds.upper[j]));
    }
    wide_ = upload(bounds);
    if (float32) narrow_ = upload(rounded_inwards(bounds));
    rank_ = box.rank();
    if (rank_ == 0) return;

    Tilting tilting(box);
    if (!tilting.is_bound) {
      tilting.tilts.setZero();
      tilting.log_weight = log_mass_between(box.constraints[0][0].lower, box.constraints[0][0].upper);
    }
    const Probability inside = probability(normal.on(Device::cpu()), view_of(bounds.lower), view_of(bounds.upper),
                                           {.tolerance = 1, .relative_tolerance = 0.2, .max_points = 1 << 18});
    acceptance = std::min(std::exp(inside.log_value - tilting.log_weight), 1.0);
    if (!(acceptance >= least_acceptance)) {
      throw InvalidArgument(
          inside.value == 0 && normal.rank() < dim
              ? "the box misses the support of this singular distribution, or all but misses it"
          : acceptance == 0
              ? "exact draws from this box are hopeless: no proposal of a trial would be accepted"
              : fmt::format(
                    "exact draws from this box are hopeless: about one proposal in {:.1g} would be accepted, and the "
                    "limit is one in {:.0f}",
                    1 / acceptance, 1 / least_acceptance));
    }
    std::vector<double> plan;
    box.write_plan(tilting.tilts, tilting.log_weight, plan);
    plan_ = to_device(VectorView<const double>(plan), device);
    transform_ = device.backend().kernels<double>().make_transform(view_of(box.loadings), {}, {});
  }

  template <class Real>
  void sample(MatrixView<Real> out, Position where, Stream stream) const {
    require_output("the output", out, dim, device);
    require_rows_in_stream(out.rows(), where);
    const Matrix<double>& bounds = sizeof(Real) == 8 ? wide_ : narrow_;
    const auto tile = [&](Index first, Index count) {
      const Workspace centred(count, dim, device, stream);
      MatrixView<const double> rows(mean_.data(), count, dim, {0, 1}, device);
      if (rank_ > 0) {
        const Workspace taken(count, rank_, device, stream);
        take(taken.view(), {where.seed, where.first + first}, stream);
        transform_->apply(taken.view(), centred.view(), stream);
        rows = centred.view();
      }
      // Only rounding can have put a value outside.
      adjust_rows<double, Real>({rows, out.rows(first, first + count), 1, nullptr, rank_ > 0 ? mean_.data() : nullptr,
                                 bounds.data(), bounds.data() + dim},
                                stream);
    };
    for_each_tile(device, out.rows(), 4 * dim, tile, least_proposals);
    device.synchronize(stream);
  }

  const Device device;
  const Index dim;
  double acceptance = 1;

 private:
  /// The last rounds of a tile cannot fill their block, so it has several.
  static constexpr Index least_proposals = 4 * PointBlock::size;

  [[nodiscard]] Matrix<double> upload(const Bounds& bounds) const {
    RowMajor both(2, dim);
    both << bounds.lower.transpose(), bounds.upper.transpose();
    return to_device(view_of(both), device);
  }

  void take(MatrixView<double> taken, Position where, Stream stream) const {
    const Backend& backend = device.backend();
    // A card needs many proposals at once to be busy.
    const Index useful = device.is_cpu() ? PointBlock::size : backend.task_bytes() / (32 * (dim + 8));
    const auto expected = static_cast<Index>(static_cast<double>(taken.rows()) / acceptance);
    const Index blocks = ceil_div(std::max(taken.rows(), std::min(useful, 4 * expected)), PointBlock::size);
    const Items<PointBlock> plans(blocks, device, stream);
    const Items<Index> rows(taken.rows(), device, stream);
    const Items<Index> left(taken.rows(), device, stream);
    const Lines uniforms(rank_ + 1, blocks, device, stream);
    const Lines values(rank_, blocks, device, stream);
    const Lines weights(1, blocks, device, stream);
    plans.upload(std::vector<PointBlock>(blocks));

    std::vector<Index> pending(taken.rows());
    std::iota(pending.begin(), pending.end(), 0);
    for (Index first = 0; !pending.empty();) {
      cpu::poll_interrupt();
      const Index count = std::ssize(pending);
      const Index each =
          std::clamp<Index>(std::min(useful, blocks * PointBlock::size) / count, 1, static_cast<Index>(8 / acceptance));
      if (first + each > Index{1} << 24)
        throw Error("a truncated draw was refused 2^24 times; the box is all but empty");
      const Index proposals = round_up(count * each, PointBlock::size);
      const Attempts attempts{rows.data(), count, first, each, uniforms.data(), uniforms.pitch(), rank_};
      rows.upload(pending);
      backend.kernels<double>().map(ProposeUniforms{attempts, where, proposals}, stream);
      backend.map_lanes(GenzWeights{plan_.data(), plans.data(), uniforms.data(), values.data(), values.pitch(),
                                    weights.data(), rank_, true},
                        0, proposals, stream);
      backend.kernels<double>().map(TakeAccepted{attempts, values.data(), weights.data(), taken.data(), left.data()},
                                    stream);
      left.download(pending);
      std::erase(pending, -1);
      first += each;
    }
  }

  Vector<double> mean_;
  Index rank_ = 0;
  Matrix<double> wide_;  ///< The lower and the upper bounds, for each type.
  Matrix<double> narrow_;
  Vector<double> plan_;
  std::unique_ptr<Transform<double>> transform_;
};

template <class Real>
TruncatedNormal<Real>::TruncatedNormal(const Normal<Real>& normal, VectorView<const double> lower,
                                       VectorView<const double> upper)
    : sampler_(std::make_shared<const TruncatedSampler>(normal.in_float64(), Bounds(lower, upper, normal.dim()),
                                                        sizeof(Real) == 4)) {}

template <class Real>
TruncatedNormal<double> TruncatedNormal<Real>::in_float64() const {
  return TruncatedNormal<double>(sampler_);
}

template <class Real>
Device TruncatedNormal<Real>::device() const {
  return sampler_->device;
}

template <class Real>
Index TruncatedNormal<Real>::dim() const {
  return sampler_->dim;
}

template <class Real>
double TruncatedNormal<Real>::acceptance() const {
  return sampler_->acceptance;
}

template <class Real>
void TruncatedNormal<Real>::sample(MatrixView<Real> out, Position where, Stream stream) const {
  sampler_->sample(out, where, stream);
}

template <class Real>
Matrix<Real> TruncatedNormal<Real>::sample(Index n, Position where) const {
  return new_draws<Real>(*this, n, where);
}

template class TruncatedNormal<float>;
template class TruncatedNormal<double>;

}  // namespace mvnsim
