#include "causalcheck/graph/dominators.h"

#include <algorithm>
#include <memory>

namespace causalcheck::graph {
namespace {

/// Semi-NCA (Georgiadis), with a guard against its quadratic case.
///
/// Everything is indexed by depth-first number. The search itself settles tree and forward edges,
/// so only back and cross edges are stored, and no predecessor lists are needed.
class SemiNca {
 public:
  SemiNca(const Digraph& graph, Node root)
      : numbers_(graph.nodeCount(), kNoNode),
        visits_(std::make_unique_for_overwrite<Visit[]>(graph.nodeCount())),
        links_(std::make_unique_for_overwrite<Link[]>(graph.nodeCount())),
        lateEdges_(std::make_unique_for_overwrite<LateEdge[]>(graph.edgeCount())) {
    search(graph, root);
    findSemidominators();
    findDominators();
  }

  std::uint32_t reachedCount() const { return count_; }
  /// Every node comes after its dominators in this numbering.
  Node nodeAt(std::uint32_t number) const { return visits_[number].node; }

  std::vector<Node> takeDominators() {
    for (std::uint32_t number = 0; number < count_; ++number) {
      numbers_[nodeAt(number)] = nodeAt(visits_[number].parent);
    }
    return std::move(numbers_);
  }

 private:
  struct Visit {
    Node node;
    /// In the search tree at first, and in the dominator tree in the end.
    std::uint32_t parent;
    std::uint32_t semidominator;
    std::uint32_t lastLateEdge;
  };
  /// A node of the compressed forest, with the lowest semidominator on the way to `ancestor`.
  /// The search keeps its place in the successor list in `lowest`, and so needs no stack.
  struct Link {
    std::uint32_t ancestor;
    std::uint32_t lowest;
  };
  /// An edge from a higher number, in a list for its target.
  struct LateEdge {
    std::uint32_t from;
    std::uint32_t previous;
  };
  struct Jump {
    std::uint32_t depth = 0;
    std::uint32_t to = 0;
  };
  static constexpr std::uint64_t kPlainStepsPerNode = 8;

  void search(const Digraph& graph, Node root) {
    std::uint32_t count = 1;
    std::uint32_t lateCount = 0;
    std::uint32_t current = 0;
    std::uint32_t next = 0;
    numbers_[root] = 0;
    visits_[0] = {root, 0, 0, kNoNode};
    std::span<const Node> successors = graph.successors(root);
    while (next < successors.size() || current != 0) {
      if (next == successors.size()) {
        current = links_[current].ancestor;
        next = links_[current].lowest;
        successors = graph.successors(nodeAt(current));
        continue;
      }
      const Node target = successors[next++];
      const std::uint32_t number = numbers_[target];
      if (number == kNoNode) {
        // Until the search is over, `ancestor` skips the nodes that have no edges left.
        const bool hasMore = next < successors.size() || current == 0;
        links_[current].lowest = next;
        links_[count].ancestor = hasMore ? current : links_[current].ancestor;
        visits_[count] = {target, current, current, kNoNode};
        numbers_[target] = current = count++;
        next = 0;
        successors = graph.successors(target);
        for (const Node ahead : successors) __builtin_prefetch(graph.successors(ahead).data());
      } else if (number > current) {
        visits_[number].semidominator = std::min(visits_[number].semidominator, current);
      } else if (number < current) {
        lateEdges_[lateCount] = {current, visits_[number].lastLateEdge};
        visits_[number].lastLateEdge = lateCount++;
      }
    }
    count_ = count;
  }

  void findSemidominators() {
    for (std::uint32_t number = count_ - 1; number > 0; --number) {
      Visit& visit = visits_[number];
      std::uint32_t lowest = visit.semidominator;
      for (auto edge = visit.lastLateEdge; edge != kNoNode; edge = lateEdges_[edge].previous) {
        lowest = std::min(lowest, lowestAbove(lateEdges_[edge].from, number));
      }
      visit.semidominator = lowest;
      links_[number] = {visit.parent, lowest};
    }
  }

  /// The lowest semidominator of `start` and of its ancestors with numbers above `bound`.
  /// Path halving shortens the way in the same pass.
  std::uint32_t lowestAbove(std::uint32_t start, std::uint32_t bound) {
    std::uint32_t lowest = kNoNode;
    for (std::uint32_t at = start; at > bound;) {
      Link& link = links_[at];
      if (link.ancestor > bound) {
        const Link above = links_[link.ancestor];
        link = {above.ancestor, std::min(link.lowest, above.lowest)};
      }
      lowest = std::min(lowest, link.lowest);
      at = link.ancestor;
    }
    return lowest;
  }

  /// A node's dominator is the first one of its parent that is not below its semidominator.
  void findDominators() {
    std::uint64_t steps = 0;
    for (std::uint32_t number = 1; number < count_; ++number) {
      if (steps > kPlainStepsPerNode * count_) {
        finishWithJumps(number);
        return;
      }
      Visit& visit = visits_[number];
      std::uint32_t at = visit.parent;
      for (; at > visit.semidominator; ++steps) at = visits_[at].parent;
      visit.parent = at;
    }
  }

  /// Skew-binary jump pointers reach any ancestor in O(log n) steps.
  void finishWithJumps(std::uint32_t firstUnsolved) {
    std::vector<Jump> jumps(count_);
    for (std::uint32_t number = 1; number < count_; ++number) {
      Visit& visit = visits_[number];
      std::uint32_t at = visit.parent;
      while (number >= firstUnsolved && at > visit.semidominator) {
        at = jumps[at].to > visit.semidominator ? jumps[at].to : visits_[at].parent;
      }
      visit.parent = at;
      const Jump near = jumps[at];
      const Jump far = jumps[near.to];
      const bool equalHops = near.depth - far.depth == far.depth - jumps[far.to].depth;
      jumps[number] = {near.depth + 1, equalHops ? far.to : at};
    }
  }

  std::vector<std::uint32_t> numbers_;
  std::unique_ptr<Visit[]> visits_;
  std::unique_ptr<Link[]> links_;
  std::unique_ptr<LateEdge[]> lateEdges_;
  std::uint32_t count_ = 0;
};

/// Passes an edge from each node to each member of its frontier, for as long as `visit` gives true.
template <class Visit>
void visitFrontiers(const Digraph& predecessors, const DominatorTree& tree, Visit visit) {
  // Stopping where an earlier walk to the same join has been keeps the cost to the answer's size.
  std::vector<Node> lastJoin(predecessors.nodeCount(), kNoNode);
  for (Node join = 0; join < predecessors.nodeCount(); ++join) {
    const Node stop = tree.parent(join).value_or(kNoNode);
    for (Node at : predecessors.successors(join)) {
      if (!tree.contains(at)) continue;
      for (; at != stop && lastJoin[at] != join; at = tree.parent(at).value_or(kNoNode)) {
        lastJoin[at] = join;
        if (!visit(Edge{at, join})) return;
      }
    }
  }
}

}  // namespace

std::vector<Node> immediateDominators(const Digraph& graph, Node root) {
  return SemiNca(graph, root).takeDominators();
}

DominatorTree::DominatorTree(const Digraph& graph, Node root) : places_(graph.nodeCount()) {
  SemiNca solved(graph, root);
  parents_ = solved.takeDominators();
  for (std::uint32_t number = solved.reachedCount() - 1; number > 0; --number) {
    const Node node = solved.nodeAt(number);
    places_[parents_[node]].size += ++places_[node].size;
  }
  ++places_[root].size;

  // `first` is relative to the parent until the last loop.
  std::vector<std::uint32_t> filled(graph.nodeCount(), 1);
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    if (node == root || !contains(node)) continue;
    places_[node].first = filled[parents_[node]];
    filled[parents_[node]] += places_[node].size;
  }
  preorder_ = std::move(filled);
  preorder_.resize(solved.reachedCount());
  for (std::uint32_t number = 0; number < solved.reachedCount(); ++number) {
    const Node node = solved.nodeAt(number);
    places_[node].first += places_[parents_[node]].first;
    preorder_[places_[node].first] = node;
  }
}

std::optional<Digraph> dominanceFrontiers(const Digraph& predecessors, const DominatorTree& tree,
                                          std::size_t maxEntries) {
  // Counting first keeps the list from being held twice as it grows, and makes a refusal cheap.
  std::size_t count = 0;
  visitFrontiers(predecessors, tree, [&](Edge) { return ++count <= maxEntries; });
  if (count > maxEntries) return std::nullopt;
  std::vector<Edge> entries;
  entries.reserve(count);
  visitFrontiers(predecessors, tree, [&](Edge entry) {
    entries.push_back(entry);
    return true;
  });
  return Digraph(predecessors.nodeCount(), entries);
}

}  // namespace causalcheck::graph
