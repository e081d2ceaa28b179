// A reduction whose order depends only on block numbers, and not on who computed which blocks, or when. Header-only.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "mvnsim/config.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim {

/// The numbers from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  /// Part `which`, from 0, of `parts` adjacent ones whose sizes differ by at most one.
  [[nodiscard]] Range part(Index which, Index parts) const {
    const auto edge = [&](Index i) { return begin + size() / parts * i + size() % parts * i / parts; };
    return {edge(which), edge(which + 1)};
  }
};

/// The largest complete subtree that starts at `first_block` and has at most `blocks` (one or more) blocks.
inline Index subtree_blocks(Index first_block, Index blocks) {
  Index size = 1;
  while (size <= blocks / 2 && (first_block & size) == 0) size *= 2;
  return size;
}

/// The result for any set of blocks, held as its largest complete subtrees of the binary tree over block numbers. A
/// range of n blocks has O(log n) of them. Value::merge(next) takes in the result of the blocks that follow.
template <class Value>
class MergeTree {
 public:
  struct Node {
    Index first;
    Index blocks;
    Value value;

    [[nodiscard]] Index end() const { return first + blocks; }
  };

  /// In ascending order.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Adds blocks that form a complete subtree, or are the last of all and part of one. Throws InvalidArgument if they
  /// do not, or if some are here already.
  void insert(Node node) {
    if (node.first < 0 || subtree_blocks(node.first, node.blocks) != node.blocks) {
      throw InvalidArgument("the blocks from " + std::to_string(node.first) + " on are not a complete subtree");
    }
    auto next =
        std::partition_point(nodes_.begin(), nodes_.end(), [&](const Node& n) { return n.end() <= node.first; });
    if (next != nodes_.end() && next->first < node.end()) {
      throw InvalidArgument("block " + std::to_string(std::max(next->first, node.first)) + " is counted twice");
    }
    for (;; node.blocks *= 2) {
      const bool is_left = (node.first & node.blocks) == 0;
      if (next == (is_left ? nodes_.end() : nodes_.begin())) break;
      const auto sibling = is_left ? next : next - 1;
      if (sibling->blocks != node.blocks || sibling->first != (node.first ^ node.blocks)) break;
      if (!is_left) std::swap(node, *sibling);
      node.value.merge(sibling->value);
      next = nodes_.erase(sibling);
    }
    nodes_.insert(next, std::move(node));
  }

  void merge(MergeTree other) {
    for (Node& node : other.nodes_) insert(std::move(node));
  }

  /// The blocks of `wanted` that are not here, in ascending order.
  [[nodiscard]] std::vector<Range> missing(Range wanted) const {
    std::vector<Range> gaps;
    for (const Node& node : nodes_) {
      const Range gap{wanted.begin, std::min(node.first, wanted.end)};
      if (gap.size() > 0) gaps.push_back(gap);
      wanted.begin = std::max(wanted.begin, node.end());
    }
    if (wanted.size() > 0) gaps.push_back(wanted);
    return gaps;
  }

  /// The result over all blocks, of which there must be one or more.
  [[nodiscard]] Value total() && {
    for (; nodes_.size() > 1; nodes_.pop_back()) nodes_[nodes_.size() - 2].value.merge(nodes_.back().value);
    return std::move(nodes_.back().value);
  }

 private:
  std::vector<Node> nodes_;
};

}  // namespace mvnsim
