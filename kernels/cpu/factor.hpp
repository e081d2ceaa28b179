// A factor packed into panels, and the threads that apply it.
#pragma once

#include <vector>

#include "kernels/backend.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/tile_kernels.hpp"

namespace mvnsim::cpu {

template <class Real>
class PanelFactor final : public Factor<Real> {
 public:
  /// An empty mean stands for zero.
  PanelFactor(const TileKernels<Real>& kernels, MatrixView<const double> matrix, Shape shape,
              VectorView<const double> mean);

  void draws(MatrixView<Real> out, Position where, Stream stream) const override;
  void quadratic_form(MatrixView<const Real> points, const FormOutput<Real>& out, Stream stream) const override;
  /// As TileKernels::affine.
  void affine(MatrixView<const Real> points, const Real* offset, MatrixView<Real> out) const;

 private:
  [[nodiscard]] PackedFactor<Real> packed() const { return {layout_, panels_.get(), mean_.get()}; }
  [[nodiscard]] Index tile_rows() const { return layout_.tile_groups() * kernels_.group_rows; }
  [[nodiscard]] Real* scratch() const { return scratch_for<Real>(tile_rows() * layout_.scratch_per_row()); }
  /// Threads take whole tiles, or with too few to share evenly, equal parts of one.
  [[nodiscard]] Index grain(Index rows) const;
  [[nodiscard]] Index work_per_row(Index work_per_value) const;

  const TileKernels<Real>& kernels_;
  PanelLayout layout_;
  Owned<Real> panels_;
  Owned<Real> mean_;
};

template <class Real>
class PanelTransform final : public Transform<Real> {
 public:
  PanelTransform(const TileKernels<Real>& kernels, MatrixView<const double> matrix,
                 VectorView<const double> centre = {}, VectorView<const double> offset = {});

  void apply(MatrixView<const Real> points, MatrixView<Real> out, Stream /*stream*/) const override {
    factor_.affine(points, offset_.data(), out);
  }

 private:
  PanelFactor<Real> factor_;
  std::vector<Real> offset_;
};

}  // namespace mvnsim::cpu
