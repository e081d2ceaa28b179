#include "mvnsim/merge_tree.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <string>

#include "tests/support/properties.hpp"

namespace mvnsim::test {
namespace {

/// Spells out the order of the merges.
struct Brackets {
  void merge(const Brackets& next) { text = "(" + text + " " + next.text + ")"; }
  std::string text;
};

std::string plain_tree(Index begin, Index end) {
  if (end - begin == 1) return std::to_string(begin);
  const Index middle = begin + static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(end - begin - 1)));
  return "(" + plain_tree(begin, middle) + " " + plain_tree(middle, end) + ")";
}

TEST(MergeTrees, HaveOneOrderHoweverTheirBlocksAreShared) {
  holds([] {
    const Index count = *rc::gen::inRange(1, 200);
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    std::vector<Index> blocks(count);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::ranges::shuffle(blocks, random);
    std::vector<MergeTree<Brackets>> parts(*rc::gen::inRange(1, 5));
    for (const Index block : blocks) parts[random() % parts.size()].insert({block, 1, {std::to_string(block)}});

    MergeTree<Brackets> all;
    Index absent = 0;
    for (MergeTree<Brackets>& part : parts) {
      for (const Range gap : part.missing({0, count})) absent += gap.size();
      all.merge(std::move(part));
    }
    RC_ASSERT(absent == count * (std::ssize(parts) - 1));
    RC_ASSERT(all.missing({0, count}).empty());
    RC_ASSERT(std::move(all).total().text == plain_tree(0, count));
  });
}

TEST(MergeTrees, RefuseBlocksTwiceOrOffTheTree) {
  MergeTree<Brackets> tree;
  tree.insert({4, 4, {}});
  EXPECT_THROW(tree.insert({6, 1, {}}), InvalidArgument);
  EXPECT_THROW(tree.insert({0, 8, {}}), InvalidArgument);
  EXPECT_THROW(tree.insert({1, 2, {}}), InvalidArgument);
  EXPECT_THROW(tree.insert({0, 3, {}}), InvalidArgument);
  EXPECT_THROW(tree.insert({0, 0, {}}), InvalidArgument);
}

}  // namespace
}  // namespace mvnsim::test
