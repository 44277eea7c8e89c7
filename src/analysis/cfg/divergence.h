#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "analysis/cfg/checks.h"
#include "causalcheck/graph/post_dominators.h"

namespace causalcheck::cfg {

/// Which values and branches can differ among threads, and which blocks that splits them over.
///
/// A thread-dependent branch has a region: the blocks between it and the point where its paths are
/// sure to meet. These are the blocks that are control-dependent on it, directly or not. Inside a
/// region nothing needs to be told apart, since every barrier there is at fault already. So it is
/// enough to mark what can leave it: its phis, which count the rounds of a loop, and the phis at
/// the meeting point that get different values from it. Regions nest, and a walk jumps over those
/// that were walked before, which keeps the whole near-linear.
///
/// All that the input states is followed first. Only then come the links that it leaves open, so
/// that whatever rests on those is known to be a guess.
class Divergence {
 public:
  /// A value, the branch of a block, or the `uses` of a block taken together.
  using Item = std::uint32_t;
  enum class Link : std::uint8_t {
    Marked,
    Operand,
    /// A phi at the meeting point of a region.
    Merge,
    /// A phi inside a region.
    Carried,
    /// A guess: a definition or branch without operands may read its block's `uses`.
    BlockUses,
    /// A guess: a branch without operands may test what its block defines.
    BlockValue,
    /// A guess: a definition inside a region may yield something else each time.
    Repeated,
  };
  /// Why an item is thread-dependent.
  struct Cause {
    Link link;
    Item from;
    Node block;
    Span span;
    bool restsOnGuess = false;
  };
  struct Region {
    Node branch;
    /// A node of `Reconvergence::tree`.
    Node meeting;
    /// One of the blocks from which it comes to `meeting`.
    Node lastBlock;
  };

  Divergence(const Flow& flow, const graph::Reconvergence& reconvergence);

  /// The first region that was found to hold `block`, or null.
  const Region* regionOf(Node block) const {
    return firstRegion_[block] == kNoRegion ? nullptr : &regions_[firstRegion_[block]];
  }
  /// The branch must be thread-dependent.
  Item branchItem(Node block) const { return valueCount_ + 2 * codeIndex_[block]; }
  std::optional<ValueId> valueOf(Item item) const {
    return item < valueCount_ ? std::optional(ValueId(item)) : std::nullopt;
  }
  bool isBlockUses(Item item) const { return item >= valueCount_ && (item - valueCount_) % 2 == 1; }
  const Cause& causeOf(Item item) const { return *causes_[item]; }

 private:
  static constexpr std::uint32_t kNoRegion = graph::kNoNode;
  struct Spread {
    Item to;
    Cause cause;
  };

  const Code* codeOf(Node node) const;
  void collectLinks(const Code& code, std::vector<graph::Edge>& edges);
  void offer(const Spread& spread);
  void settle(const Spread& spread);
  void walkRegion(Node branch);
  void markInside(Node node, Node branch);
  void markMerges(const Region& region, const std::vector<Node>& lastBlocks);

  const Flow& flow_;
  const graph::Reconvergence& reconvergence_;
  Item valueCount_;
  /// For each node of the extended graph, its place in `Function::code`.
  std::vector<std::uint32_t> codeIndex_;
  /// Edges from operands to their users, and what spreads along each.
  graph::Digraph links_;
  std::vector<Spread> spreads_;
  std::deque<Spread> stated_;
  std::deque<Spread> guessed_;
  std::vector<std::optional<Cause>> causes_;
  std::vector<Region> regions_;
  std::vector<std::uint32_t> firstRegion_;
  /// The widest region known to hold each node.
  std::vector<std::uint32_t> widestRegion_;
};

}  // namespace causalcheck::cfg
