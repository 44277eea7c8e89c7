#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "causal/access_set.h"

namespace causalcheck::causal {

/// The accesses to one buffer as a segment tree, in which an access costs the logarithm of the
/// number of pieces that other accesses cut it into.
class RangeTree {
 public:
  /// A tree for accesses to these ranges, if that is cheaper than visiting each of their pieces.
  static std::optional<RangeTree> ifCheaper(std::span<const ByteRange> ranges);

  void record(const Visit& visit);

 private:
  struct Node {
    /// Accesses that cover this node, but not its parent.
    AccessSet covering;
    /// Accesses to only a part of this node.
    AccessSet within;
  };

  explicit RangeTree(std::vector<std::uint64_t> cuts);
  /// Calls `reach(node, covered)` for the nodes that `bytes` covers, and for those above them.
  /// `node` stands for the bytes from `cuts_[first]` to `cuts_[last]`.
  template <class Reach>
  void descend(ByteRange bytes, Reach reach, std::size_t node, std::size_t first, std::size_t last);

  std::vector<std::uint64_t> cuts_;
  /// In preorder.
  std::vector<Node> nodes_;
  /// Only where some access covers a node is `within` ever read, and so worth filling.
  std::vector<bool> everCovered_;
};

}  // namespace causalcheck::causal
