#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/graph/digraph.h"

// A dominates B if every path from the root to B passes through A. Nothing here recurses.
namespace causalcheck::graph {

/// Marks an absent node in arrays that have an entry for every node.
inline constexpr Node kNoNode = std::numeric_limits<Node>::max();

/// Each node's closest strict dominator, in O(m log n) on any graph. The root gets itself, and a
/// node that the root does not reach gets `kNoNode`.
std::vector<Node> immediateDominators(const Digraph& graph, Node root);

/// The dominator tree of the nodes that the root reaches, with queries in constant time.
class DominatorTree {
 public:
  DominatorTree(const Digraph& graph, Node root);

  Node root() const { return preorder_.front(); }
  bool contains(Node node) const { return parents_[node] != kNoNode; }
  /// Nothing for the root and for nodes outside the tree.
  std::optional<Node> parent(Node node) const {
    return contains(node) && node != root() ? std::optional(parents_[node]) : std::nullopt;
  }
  /// A node dominates itself. False if either node is outside the tree.
  bool dominates(Node a, Node b) const {
    return contains(b) && places_[b].first - places_[a].first < places_[a].size;
  }
  /// Parents before their children, and siblings in ascending order.
  std::span<const Node> preorder() const { return preorder_; }

 private:
  /// The stretch of `preorder_` that a subtree fills.
  struct Place {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };
  std::vector<Node> parents_;
  std::vector<Place> places_;
  std::vector<Node> preorder_;
};

/// A graph in which each node's successors are its dominance frontier, ascending. Frontiers can
/// hold n^2 entries in all, so this gives nothing if there are more than `maxEntries`.
std::optional<Digraph> dominanceFrontiers(const Digraph& predecessors, const DominatorTree& tree,
                                          std::size_t maxEntries);

}  // namespace causalcheck::graph
