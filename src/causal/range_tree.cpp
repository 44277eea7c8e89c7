#include "causal/range_tree.h"

#include <algorithm>

namespace causalcheck::causal {
namespace {

/// About how many sets one access visits in a large tree.
constexpr std::size_t kSetsPerTreeAccess = 32;

}  // namespace

RangeTree::RangeTree(std::vector<std::uint64_t> cuts)
    : cuts_(std::move(cuts)), nodes_(2 * cuts_.size()), everCovered_(nodes_.size()) {}

// The depth is the logarithm of the number of cuts.
template <class Reach>
// NOLINTNEXTLINE(misc-no-recursion)
void RangeTree::descend(ByteRange bytes, Reach reach, std::size_t node, std::size_t first,
                        std::size_t last) {
  const bool covered =
      last - first == 1 || (bytes.begin <= cuts_[first] && cuts_[last] <= bytes.end);
  reach(node, covered);
  if (covered) return;
  const std::size_t middle = first + (last - first) / 2;
  if (bytes.begin < cuts_[middle]) descend(bytes, reach, node + 1, first, middle);
  if (cuts_[middle] < bytes.end) descend(bytes, reach, node + 2 * (middle - first), middle, last);
}

std::optional<RangeTree> RangeTree::ifCheaper(std::span<const ByteRange> ranges) {
  if (ranges.size() <= kSetsPerTreeAccess) return std::nullopt;
  std::vector<std::uint64_t> cuts;
  for (const ByteRange range : ranges) cuts.insert(cuts.end(), {range.begin, range.end});
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  std::size_t pieces = 0;
  for (const ByteRange range : ranges) {
    pieces += static_cast<std::size_t>(std::ranges::lower_bound(cuts, range.end) -
                                       std::ranges::lower_bound(cuts, range.begin));
  }
  if (pieces <= kSetsPerTreeAccess * ranges.size()) return std::nullopt;
  RangeTree tree(std::move(cuts));
  const auto mark = [&](std::size_t node, bool covered) {
    if (covered) tree.everCovered_[node] = true;
  };
  for (const ByteRange range : ranges) tree.descend(range, mark, 0, 0, tree.cuts_.size() - 1);
  return tree;
}

void RangeTree::record(const Visit& visit) {
  const auto reach = [&](std::size_t node, bool covered) {
    Node& sets = nodes_[node];
    if (covered) {
      sets.within.check(visit);
      sets.covering.check(visit);
      sets.covering.add(visit);
    } else if (everCovered_[node]) {
      sets.covering.check(visit, AccessSet::Overlap::Part);
      sets.within.add(visit);
    }
  };
  descend(visit.access.bytes, reach, 0, 0, cuts_.size() - 1);
}

}  // namespace causalcheck::causal
