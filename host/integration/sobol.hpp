// Independent scramblings of the Sobol sequence, whose means give an estimate and its error.
#pragma once

#include <array>
#include <span>

#include "host/runtime/tiles.hpp"
#include "kernels/common/integration_maps.hpp"
#include "mvnsim/estimate.hpp"

namespace mvnsim {

/// Lines for some blocks of points. A pitch of a power of two would put them all in one set of the cache.
struct Lines : Workspace {
  Lines(Index dim, Index blocks, Device device, Stream stream = {})
      : Workspace(dim, blocks * PointBlock::size + 8, device, stream) {}

  [[nodiscard]] double* data() const { return view().data(); }
  [[nodiscard]] Index pitch() const { return view().cols(); }
};

class Sobol {
 public:
  static constexpr Index scramblings = 16;
  static constexpr Index least_points = scramblings * PointBlock::size;
  static constexpr Index most_points = scramblings << 32;
  static constexpr Index most_dim = 3667;

  /// The sum of the integrand over each scrambling's points.
  struct Sums : std::array<double, scramblings> {
    [[nodiscard]] Estimate estimate(Index points) const;
  };

  /// A round doubles the points, so that they always make a whole net. Its blocks are numbered by scrambling.
  struct Round {
    Index begin = 0;
    Index end = 1;

    [[nodiscard]] Index blocks() const { return scramblings * (end - begin); }
    [[nodiscard]] Index points_after() const { return end * least_points; }
    [[nodiscard]] Round next() const { return {end, 2 * end}; }
    [[nodiscard]] PointBlock block(Index i, Index plan = 0) const {
      return {plan, static_cast<std::uint32_t>(i / (end - begin)),
              static_cast<std::uint32_t>(begin + i % (end - begin))};
    }
  };

  /// A coordinate's points depend on the seed alone, and not on `dim`.
  Sobol(Index dim, std::uint64_t seed, Device device);

  void fill(const PointBlock* blocks, Index count, const Lines& lines, bool normal) const;

 private:
  Matrix<double> tables_;
};

}  // namespace mvnsim
