#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/graph/digraph.h"

// No search here recurses, and ties go to the edge that was given first.
namespace causalcheck::graph {

/// `edges[i]` leads from `nodes[i]` to `nodes[i + 1]`. A cycle ends with its first node again.
struct Path {
  std::vector<Node> nodes;
  std::vector<EdgeIndex> edges;
};

/// Says whether a search may take an edge. An empty filter allows all.
using EdgeFilter = std::function<bool(Edge edge, EdgeIndex index)>;

std::vector<bool> reachableFrom(const Digraph& graph, std::span<const Node> starts,
                                const EdgeFilter& allows = {});

/// Breadth-first searches that share their memory, so that each costs only what it visits.
class PathFinder {
 public:
  explicit PathFinder(Digraph graph);

  /// A start that is itself a target gives a path of one node.
  std::optional<Path> shortestPath(std::span<const Node> starts,
                                   const std::function<bool(Node)>& isTarget,
                                   const EdgeFilter& allows = {});
  std::optional<Path> shortestPath(Node start, Node target, const EdgeFilter& allows = {});
  std::optional<Path> shortestCycleThrough(Node node, const EdgeFilter& allows = {});

 private:
  struct Arrival {
    Node from;
    EdgeIndex by;
  };
  Digraph graph_;
  std::vector<unsigned char> colours_;
  std::vector<Arrival> arrivals_;
};

/// Strongly connected components, numbered so that no edge leads to a higher number.
struct Components {
  std::vector<std::uint32_t> of;
  std::uint32_t count = 0;
};
Components strongComponents(const Digraph& graph);

/// Every node before its successors; nothing if the graph has a cycle.
std::optional<std::vector<Node>> topologicalOrder(const Digraph& graph);

}  // namespace causalcheck::graph
