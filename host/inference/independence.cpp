#include <fmt/format.h>

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>

#include "host/distributions/derived.hpp"
#include "host/inference/summary.hpp"
#include "host/runtime/dense.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

struct Blocks {
  Blocks(Variables a, Variables b, Index dim, const Labels& labels) : first(std::move(a)), second(std::move(b)) {
    const Variables others = require_variables(first, dim, labels);
    if (second.empty()) second = others;
    if (second.empty()) throw InvalidArgument("the first block has every variable, and leaves none for the second");
    both = first;
    both.insert(both.end(), second.begin(), second.end());
    require_variables(both, dim, labels);
  }

  Variables first;
  Variables second;
  Variables both;
};

Normal<double> part_of(const NormalModel& model, const Variables& variables) {
  const Block block(model, variables);
  return {view_of(block.mean), view_of(block.cov), block.epsilon};
}

/// The canonical correlations are the singular values of the whitened blocks' covariance.
Independence correlate(const NormalModel& model, const Blocks& blocks, Device device) {
  const Normal<double> first = part_of(model, blocks.first);
  const Normal<double> second = part_of(model, blocks.second);
  const RowMajor cross = as_eigen(model.covariance())(blocks.second, blocks.first);
  RowMajor whitened =
      product_rows(product_rows(as_eigen(first.model().whitener()), cross), as_eigen(second.model().whitener()));
  if (whitened.rows() > whitened.cols()) whitened.transposeInPlace();
  const Eigen::VectorXd squares = symmetric_eigen(gram(whitened), device).values.reverse();
  const Index shared = model.is_singular() ? first.rank() + second.rank() - part_of(model, blocks.both).rank() : 0;

  Independence found;
  for (Index i = 0; i < std::min(first.rank(), second.rank()); ++i) {
    const double square = i < shared ? 1 : std::clamp(squares[i], 0.0, 1.0);
    found.canonical_correlations.push_back(std::sqrt(square));
    found.mutual_information -= std::log1p(-square) / 2;
  }
  return found;
}

}  // namespace

template <class Real>
Independence independence(const Normal<Real>& normal, const Variables& first, const Variables& second) {
  const Blocks blocks(first, second, normal.dim(), {});
  const NormalModel& model = normal.model();
  Independence found = correlate(model, blocks, normal.device());
  const double rounding = 4 * std::max(model.epsilon, derived_epsilon(model, model.dim()));
  found.independent = std::ranges::all_of(blocks.first, [&](Index i) {
    return std::ranges::all_of(blocks.second, [&](Index j) {
      return std::abs(model.covariance()(i, j)) <= rounding * model.sd[i] * model.sd[j];
    });
  });
  return found;
}

Independence independence(const Data& data, const Variables& first, const Variables& second) {
  const Blocks blocks(first, second, dim_of(data), data.labels);
  // Gaps and faults in the columns of neither block do not count.
  const Summary summary(chosen_columns(data, blocks.both));
  const Index size = std::ssize(blocks.both);
  const Normal<double> model = summary.full_rank_model(size + 1, "a test of independence");
  Variables front(first.size());
  std::iota(front.begin(), front.end(), 0);
  Independence found = correlate(model.model(), {front, {}, size, {}}, data.device);

  const auto a = static_cast<double>(blocks.first.size());
  const auto b = static_cast<double>(blocks.second.size());
  const double power = a * a + b * b > 5 ? std::sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) : 1;
  const double df = (static_cast<double>(summary.n) - (a + b + 3) / 2) * power - a * b / 2 + 1;
  const double log_wilks = -2 * found.mutual_information;
  found.test = {summary.n, summary.skipped_rows, std::exp(log_wilks),
                boost::math::ibetac(a * b / 2, df / 2, -std::expm1(log_wilks / power))};
  return found;
}

template Independence independence(const Normal<float>&, const Variables&, const Variables&);
template Independence independence(const Normal<double>&, const Variables&, const Variables&);

}  // namespace mvnsim
