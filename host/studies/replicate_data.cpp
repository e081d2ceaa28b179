// The observations behind one replicate, which a study itself never stores.
#include <Eigen/Cholesky>
#include <algorithm>

#include "host/runtime/eigen.hpp"
#include "host/studies/replicates.hpp"
#include "host/studies/sample_program.hpp"
#include "mvnsim/moments.hpp"
#include "mvnsim/statistics.hpp"

namespace mvnsim {
namespace {

using Receive = std::function<void(MatrixView<const double>)>;

constexpr Index chunk_values = Index{1} << 18;

class ReplicateData {
 public:
  ReplicateData(const ParentOnDevice& parent, Index n, Position which)
      : parent_(parent), model_(*parent.model), n_(n), which_(which) {}

  void hand_over(const Receive& receive) const {
    switch (model_.kind) {
      case ParentModel::Kind::exact_normal: return given_statistics(receive);
      case ParentModel::Kind::variates:
        return for_each_chunk(model_.law.law, model_.sources,
                              [&](MatrixView<const double> u) { mix(as_eigen(to_host(u).view()), receive); });
      case ParentModel::Kind::table:
        return for_each_chunk(model_.law.law, 1,
                              [&](MatrixView<const double> picks) { pick(to_host(picks), receive); });
      case ParentModel::Kind::custom:
        return for_each_chunk(model_.law.law, model_.custom.count, [&](MatrixView<const double> variates) {
          Matrix<double> rows(variates.rows(), model_.sources, parent_.device);
          model_.custom.observe(variates, rows, {});
          receive(to_host(rows));
        });
    }
  }

 private:
  /// Calls `use` on the replicate's variates, on the parent's device.
  void for_each_chunk(const Law& law, Index cols, const Receive& use) const {
    const Index rows = segment_rows(n_);
    const Index count = ceil_div(n_, rows);
    const Index step = std::clamp<Index>(chunk_values / (rows * std::max(cols, model_.moments->dim())), 1, count);
    Matrix<double> chunk(step * rows, cols, parent_.device);
    parent_.device.backend().for_each_task(1, 1, [&](Index /*task*/) {
      for (Index first = 0; first < count; first += step) {
        const Segments segments{which_, n_, rows, 0, count, first, std::min(step, count - first)};
        parent_.device.backend().variates(law, segments, chunk.rows(0, segments.count * rows), {});
        use(chunk.rows(0, std::min(chunk.rows(), n_ - first * rows)));
      }
    });
  }

  void mix(const RowMajor& u, const Receive& receive) const {
    RowMajor x = model_.mixing.is_identity() ? u : u * as_eigen(model_.mixing.matrix.view()).transpose();
    x.rowwise() += as_eigen(model_.moments->mean.view().as_column()).col(0).transpose();
    receive({x.data(), x.rows(), x.cols()});
  }

  void pick(const Matrix<double>& picks, const Receive& receive) const {
    const Matrix<double>& table = model_.table;
    const StoredRows stored{table.data(), picks.data(), table.rows() - 1};
    Matrix<double> rows(picks.rows(), table.cols());
    for (Index i = 0; i < rows.rows(); ++i) std::copy_n(stored.row(i, table.cols()), table.cols(), &rows(i, 0));
    receive(rows);
  }

  /// A normal sample, standardised by its own mean and covariance, is independent of both. So giving it the replicate's
  /// mean and covariance makes a normal sample again.
  void given_statistics(const Receive& receive) const {
    const Index k = model_.sources;
    SampleProgram program(model_, n_);
    program.output(0, program.tested_mean());
    program.output(0, program.tested_factor(), Form::zeros);
    Matrix<double> record(1, k + k * k, parent_.device);
    Replicates(parent_, n_, std::move(program).finish())
        .for_each_piece(which_, 1, {}, [&](const Replicates::Piece& piece) { piece.run(record.view()); });
    const Matrix<double> found = to_host(record);
    const Eigen::Map<const RowMajor> mean(found.data(), 1, k);
    const Eigen::Map<const RowMajor> factor(found.data() + k, k, k);
    if (n_ == 1) return mix(mean, receive);

    const Index rank = std::min(k, n_ - 1);
    MomentAccumulator<double> accumulator(rank, parent_.device);
    for_each_chunk({}, rank, [&](MatrixView<const double> z) { accumulator.add(z); });
    const Moments own = accumulator.result();
    const RowMajor map = as_eigen(own.cov.view()).llt().matrixU().solve(factor.leftCols(rank).transpose());
    for_each_chunk({}, rank, [&](MatrixView<const double> z) {
      const Matrix<double> rows = to_host(z);
      const RowMajor spread =
          (as_eigen(rows.view()).rowwise() - as_eigen(own.mean.view().as_column()).col(0).transpose()) * map;
      mix(spread.rowwise() + mean.row(0), receive);
    });
  }

  const ParentOnDevice& parent_;
  const ParentModel& model_;
  Index n_;
  Position which_;
};

}  // namespace

template <class Real>
void replicate_data(const Parent<Real>& parent, Index n, Position which, const Receive& receive) {
  require_samples(n, 1, which);
  ReplicateData(parent.resident(), n, which).hand_over(receive);
}

template void replicate_data(const Parent<float>&, Index, Position, const Receive&);
template void replicate_data(const Parent<double>&, Index, Position, const Receive&);

}  // namespace mvnsim
