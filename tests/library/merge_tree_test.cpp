#include "mvnsim/merge_tree.hpp"

#include <bit>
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
    MergeTree<Brackets> all;
    for (const int blocks : *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 20)))) {
      MergeTree<Brackets> part(all.end_block());
      for (int i = 0; i < blocks; ++i) part.push({std::to_string(part.end_block())});
      all.append(std::move(part));
    }
    const Index count = all.end_block();
    RC_ASSERT(std::move(all).total().text == plain_tree(0, count));
  });
}

}  // namespace
}  // namespace mvnsim::test
