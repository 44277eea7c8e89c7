#include "causalcheck/graph/loops.h"

#include <numeric>

#include "causalcheck/graph/search.h"

namespace causalcheck::graph {
namespace {

Node outermostHeader(std::vector<Node>& collapsedInto, Node node) {
  while (collapsedInto[node] != node) {
    node = collapsedInto[node] = collapsedInto[collapsedInto[node]];
  }
  return node;
}

Digraph withoutBackEdges(const Digraph& graph, const DominatorTree& tree) {
  std::vector<Edge> edges;
  edges.reserve(graph.edgeCount());
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    if (!tree.contains(node)) continue;
    for (const Node successor : graph.successors(node)) {
      if (!tree.dominates(successor, node)) edges.push_back({node, successor});
    }
  }
  return {graph.nodeCount(), edges};
}

}  // namespace

LoopForest::LoopForest(const Digraph& predecessors, const DominatorTree& tree)
    : isHeader_(predecessors.nodeCount()), enclosing_(predecessors.nodeCount(), kNoNode) {
  // Inner loops come first and collapse into their headers, so each edge is followed once.
  std::vector<Node> collapsedInto(predecessors.nodeCount());
  std::iota(collapsedInto.begin(), collapsedInto.end(), Node{0});
  std::vector<Node> pending;
  for (auto at = tree.preorder().rbegin(); at != tree.preorder().rend(); ++at) {
    const Node header = *at;
    const auto addPredecessorsOf = [&](Node node) {
      for (const Node from : predecessors.successors(node)) {
        if (tree.dominates(header, from)) pending.push_back(from);
      }
    };
    addPredecessorsOf(header);
    isHeader_[header] = !pending.empty();
    while (!pending.empty()) {
      const Node node = outermostHeader(collapsedInto, pending.back());
      pending.pop_back();
      if (node == header) continue;
      enclosing_[node] = collapsedInto[node] = header;
      addPredecessorsOf(node);
    }
  }
}

std::vector<IrreducibleRegion> findIrreducibleRegions(const Digraph& graph,
                                                      const DominatorTree& tree) {
  const Digraph forwards = withoutBackEdges(graph, tree);
  const Components components = strongComponents(forwards);
  std::vector<bool> isCyclic(components.count);
  std::vector<bool> isEntry(graph.nodeCount());
  for (Node from = 0; from < graph.nodeCount(); ++from) {
    for (const Node to : forwards.successors(from)) {
      if (components.of[from] == components.of[to]) {
        isCyclic[components.of[to]] = true;
      } else {
        isEntry[to] = true;
      }
    }
  }
  std::vector<IrreducibleRegion> regions;
  std::vector<std::uint32_t> regionOf(components.count, kNoNode);
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    const std::uint32_t component = components.of[node];
    if (!isCyclic[component]) continue;
    if (regionOf[component] == kNoNode) {
      regionOf[component] = static_cast<std::uint32_t>(regions.size());
      regions.emplace_back();
    }
    regions[regionOf[component]].nodes.push_back(node);
    if (isEntry[node]) regions[regionOf[component]].entries.push_back(node);
  }
  return regions;
}

}  // namespace causalcheck::graph
