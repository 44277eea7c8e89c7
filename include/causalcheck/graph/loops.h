#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "causalcheck/graph/digraph.h"
#include "causalcheck/graph/dominators.h"

// A back edge is one whose target dominates its source. Unreachable nodes are in no loop.
namespace causalcheck::graph {

/// The natural loops, each known by its header: the target of its back edges.
class LoopForest {
 public:
  LoopForest(const Digraph& predecessors, const DominatorTree& tree);

  bool isHeader(Node node) const { return isHeader_[node]; }
  /// The header of the innermost loop around `node`, leaving aside the loop that it heads itself.
  std::optional<Node> enclosing(Node node) const {
    return enclosing_[node] == kNoNode ? std::nullopt : std::optional(enclosing_[node]);
  }

 private:
  std::vector<bool> isHeader_;
  std::vector<Node> enclosing_;
};

/// A component that is still cyclic without the back edges. It has at least two entries.
struct IrreducibleRegion {
  std::vector<Node> entries;
  std::vector<Node> nodes;
};

/// Nodes ascend, and regions come in the order of their first nodes.
std::vector<IrreducibleRegion> findIrreducibleRegions(const Digraph& graph,
                                                      const DominatorTree& tree);

}  // namespace causalcheck::graph
