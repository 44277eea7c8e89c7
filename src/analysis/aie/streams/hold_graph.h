#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "analysis/aie/streams/blocking.h"

namespace causalcheck::aie::dependency {

using ArbiterPlace = std::pair<Coord, int>;

/// Where packets can be stuck, and what a packet that is stuck in each place may be waiting for.
///
/// Each routed packet tree has a node for "somewhere", one for each receiver, and two for each hop:
/// stuck on entering it, and stuck further on while holding it. Edges without a label only say
/// that one of these implies another; those with a label are the waits.
class HoldGraph {
 public:
  struct Label {
    PacketWait::Kind kind = PacketWait::Kind::Link;
    bool forced = false;
    StreamId waiter;
    StreamId sharer;
    StreamId holder;
    const Hop* hop = nullptr;
    const Hop* holderHop = nullptr;
    /// For a link: the arbiters that both packets passed since they met, the holder first.
    std::vector<ArbiterPlace> orderedBy;
  };

  HoldGraph(const StreamList& streams, const Volumes& volumes, const Blocking& blocking,
            HoldCycleSwitches switches);

  std::uint32_t nodeCount() const { return nodeCount_; }
  const std::vector<graph::Edge>& edges() const { return edges_; }
  /// Null for an edge without a label.
  const Label* labelOf(graph::EdgeIndex edge) const {
    return edge < labels_.size() ? &labels_[edge] : nullptr;
  }

 private:
  /// A hop of a tree, which all members that pass it share.
  struct TreeHop {
    const Hop* hop;
    TreeId tree;
    /// One member that passes it.
    StreamId stream;
    std::optional<std::uint32_t> parent;
    std::vector<TilePort> receivers;
    std::vector<TilePort> nextInputs;
  };
  struct Tree {
    TreeId id;
    std::uint32_t firstHop;
    std::uint32_t endHop;
  };

  void addTree(TreeId id);
  void addWaitsInTile(const std::vector<std::uint32_t>& hops);
  void addWait(std::uint32_t waiter, std::uint32_t sharer, std::uint32_t holder, bool forced);
  bool contendAnyway(const TreeHop& a, const TreeHop& b) const;
  std::vector<ArbiterPlace> commonArbiters(std::uint32_t a, std::uint32_t b) const;
  void addDrainWaits(StreamId stream);
  void addImplications(const Tree& tree);

  static graph::Node at(std::uint32_t hop) { return 2 * hop; }
  static graph::Node past(std::uint32_t hop) { return 2 * hop + 1; }
  graph::Node receiver(StreamId stream) const { return firstReceiver_ + stream.index(); }
  graph::Node anywhere(TreeId tree) const { return firstAnywhere_ + tree.index(); }

  const StreamList& streams_;
  const Blocking& blocking_;
  HoldCycleSwitches switches_;
  std::vector<Tree> trees_;
  std::vector<TreeHop> hops_;
  graph::Node firstReceiver_ = 0;
  graph::Node firstAnywhere_ = 0;
  std::uint32_t nodeCount_ = 0;
  /// The labelled edges come first.
  std::vector<graph::Edge> edges_;
  std::vector<Label> labels_;
};

}  // namespace causalcheck::aie::dependency
