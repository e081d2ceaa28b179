#include "host/studies/kolmogorov.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <vector>

namespace mvnsim {

// Both functions rise, so their values at two edges bound the gaps between. That spares nearly all calls of `cdf`.
Estimate kolmogorov_distance(std::span<const Index> counts, const std::function<double(int edge)>& cdf) {
  std::vector<Index> before(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), before.begin() + 1);
  const auto total = static_cast<double>(before.back());

  struct Edge {
    int index;
    double found;
    double expected;
  };
  std::deque<std::pair<Edge, Edge>> ranges{{{0, 0, 0}, {static_cast<int>(counts.size()), 1, 1}}};
  Estimate largest;
  for (; !ranges.empty(); ranges.pop_front()) {
    const auto [low, high] = ranges.front();
    const double bound = std::max(high.found - low.expected, high.expected - low.found);
    if (high.index - low.index < 2 || bound <= largest.value) continue;
    const int index = std::midpoint(low.index, high.index);
    const Edge middle{index, static_cast<double>(before[index]) / total, cdf(index)};
    if (const double gap = std::abs(middle.found - middle.expected); gap > largest.value) {
      largest = {gap, std::sqrt(middle.found * (1 - middle.found) / total)};
    }
    ranges.emplace_back(low, middle);
    ranges.emplace_back(middle, high);
  }
  return largest;
}

}  // namespace mvnsim
