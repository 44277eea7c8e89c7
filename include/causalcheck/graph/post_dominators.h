#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/graph/digraph.h"
#include "causalcheck/graph/dominators.h"

// An exit is a node without successors. A post-dominates B if every path from B to an exit passes
// through A.
namespace causalcheck::graph {

struct EndlessLoops {
  std::vector<bool> reachesExit;
  /// The cyclic components that no edge leaves, each ascending, in the order of their first nodes.
  /// Every node that reaches no exit leads into one.
  std::vector<std::vector<Node>> loops;
};
EndlessLoops findEndlessLoops(const Digraph& graph, const Digraph& predecessors);

/// Post-dominators of all nodes, below a virtual exit that follows every real one.
///
/// An endless loop has no post-dominators by the definition. It is tied to the virtual exit at the
/// node that LLVM picks, so that the two trees can be compared. To learn where threads meet again,
/// use `Reconvergence`, which does not depend on that choice.
class PostDominators {
 public:
  explicit PostDominators(const Digraph& graph);

  /// The virtual exit, numbered after the graph's nodes. It is the root of `tree()`.
  Node exit() const { return tree_.root(); }
  const DominatorTree& tree() const { return tree_; }
  /// Nothing where only the virtual exit post-dominates `node`.
  std::optional<Node> immediate(Node node) const {
    return tree_.parent(node) == exit() ? std::nullopt : tree_.parent(node);
  }
  /// The node of each endless loop that is tied to the virtual exit.
  std::span<const Node> tiedNodes() const { return tied_; }

 private:
  std::vector<Node> tied_;
  DominatorTree tree_;
};

/// A graph in which each node's successors are the branches that directly decide whether it runs,
/// ascending. Nothing if there are more than `maxEntries` in all.
std::optional<Digraph> controlDependence(const Digraph& graph, const PostDominators& post,
                                         std::size_t maxEntries);

/// Where threads that part at a branch are sure to meet again.
///
/// That is the branch's immediate post-dominator. An endless loop is treated as if it could end
/// after each round: its edges back to its header go through an added node that can also exit.
class Reconvergence {
 public:
  Reconvergence(const Digraph& graph, Node entry);

  /// A node of the given graph; nothing if the threads may end without meeting.
  std::optional<Node> pointOf(Node branch) const { return original(*post_.tree().parent(branch)); }

  /// The given graph, followed by the added nodes.
  const Digraph& extended() const { return extended_; }
  /// The post-dominator tree of `extended()`.
  const DominatorTree& tree() const { return post_.tree(); }
  /// The header for a node that ends a round, and nothing for an added or virtual exit.
  std::optional<Node> original(Node node) const;

 private:
  Node originalCount_;
  std::vector<Node> headers_;
  Digraph extended_;
  PostDominators post_;
};

}  // namespace causalcheck::graph
