#pragma once

#include <optional>
#include <vector>

#include "analysis/aie/streams/wait_graph.h"

namespace causalcheck::aie::dependency {

/// Which streams can hold up which. The searches behind it are made when first needed.
class Blocking {
 public:
  /// What `canBlock(first, second)` takes for granted.
  struct Guesses {
    /// A stream of unknown volume into the receiver of `first`.
    std::optional<StreamId> overflowing;
    /// The two have one source, whose order of sending is unknown.
    bool unknownOrder = false;
    /// Agents without a known program, taken to wait on all around them.
    std::vector<AgentId> unmodelled;

    bool empty() const { return !overflowing && !unknownOrder && unmodelled.empty(); }
  };

  /// The trees, with an edge where a member of one packet tree blocks a member of another.
  struct Trees {
    graph::Digraph graph;
    /// For each edge, those two members.
    std::vector<StreamPair> reasons;
  };

  Blocking(const Inventory& inventory, const StreamList& streams, const Volumes& volumes,
           const WaitGraph& waits);

  /// Whether the stream can stall at its receiver at all.
  bool canStall(StreamId stream) const;
  bool canBlock(StreamId first, StreamId second) const;
  /// `canBlock` between streams that share neither source nor destination.
  bool blocks(StreamId first, StreamId second) const;
  /// They contend under any routing: one source, or trees with a destination in common.
  bool related(StreamId a, StreamId b) const;
  Guesses guesses(StreamId first, StreamId second) const;
  /// The first member of `tree` that `stream` blocks.
  std::optional<StreamId> firstBlocked(StreamId stream, TreeId tree) const;
  bool deliversTo(TreeId tree, TilePort destination) const;
  const Trees& trees() const;

 private:
  const Inventory& inventory_;
  const StreamList& streams_;
  const Volumes& volumes_;
  const WaitGraph& waits_;
  mutable IdVector<StreamId, std::vector<bool>> neededToDrain_;
  mutable std::optional<Trees> trees_;
};

}  // namespace causalcheck::aie::dependency
