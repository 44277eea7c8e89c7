#include <algorithm>
#include <random>

#include "causalcheck/graph/search.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

constexpr std::size_t kNoPath = 1000;
using Distances = std::vector<std::vector<std::size_t>>;

/// The fewest edges, at least one, from each node to each node.
Distances allDistances(std::size_t nodes, const std::vector<graph::Edge>& edges,
                       const graph::EdgeFilter& allows) {
  Distances distance(nodes, std::vector<std::size_t>(nodes, kNoPath));
  for (graph::EdgeIndex index = 0; index < edges.size(); ++index) {
    if (!allows || allows(edges[index], index)) distance[edges[index].from][edges[index].to] = 1;
  }
  for (std::size_t via = 0; via < nodes; ++via) {
    for (std::vector<std::size_t>& row : distance) {
      for (std::size_t to = 0; to < nodes; ++to) {
        row[to] = std::min(row[to], row[via] + distance[via][to]);
      }
    }
  }
  return distance;
}

std::size_t checkedLength(const std::optional<graph::Path>& path,
                          const std::vector<graph::Edge>& edges, graph::Edge ends) {
  if (!path) return kNoPath;
  REQUIRE(path->nodes.front() == ends.from);
  REQUIRE(path->nodes.back() == ends.to);
  for (std::size_t step = 0; step < path->edges.size(); ++step) {
    REQUIRE(edges[path->edges[step]].from == path->nodes[step]);
    REQUIRE(edges[path->edges[step]].to == path->nodes[step + 1]);
  }
  return path->edges.size();
}

TEST_CASE("searches agree with all-pairs distances on random graphs") {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const auto nodes = static_cast<graph::Node>(1 + random() % 9);
    std::vector<graph::Edge> edges(random() % 16);
    for (graph::Edge& edge : edges) {
      edge = {static_cast<graph::Node>(random() % nodes),
              static_cast<graph::Node>(random() % nodes)};
    }
    const graph::EdgeFilter some = [](graph::Edge, graph::EdgeIndex index) {
      return index % 4 != 0;
    };
    const Distances filtered = allDistances(nodes, edges, some);
    const Distances whole = allDistances(nodes, edges, {});
    const graph::Digraph digraph = graph::Digraph(nodes, edges).reversed().reversed();
    const graph::Components components = graph::strongComponents(digraph);
    graph::PathFinder finder(digraph);
    bool hasCycle = false;
    for (graph::Node a = 0; a < nodes; ++a) {
      hasCycle = hasCycle || whole[a][a] != kNoPath;
      REQUIRE(checkedLength(finder.shortestCycleThrough(a, some), edges, {a, a}) == filtered[a][a]);
      const std::vector<bool> reached = graph::reachableFrom(digraph, std::span(&a, 1), some);
      for (graph::Node b = 0; b < nodes; ++b) {
        if (a == b) continue;
        REQUIRE(checkedLength(finder.shortestPath(a, b, some), edges, {a, b}) == filtered[a][b]);
        REQUIRE(reached[b] == (filtered[a][b] != kNoPath));
        REQUIRE((components.of[a] == components.of[b]) ==
                (whole[a][b] != kNoPath && whole[b][a] != kNoPath));
        if (whole[a][b] != kNoPath) REQUIRE(components.of[a] >= components.of[b]);
      }
    }
    const std::optional<std::vector<graph::Node>> order = graph::topologicalOrder(digraph);
    REQUIRE(order.has_value() == !hasCycle);
    if (!order) continue;
    for (const auto [from, to] : edges) {
      REQUIRE(std::ranges::find(*order, from) < std::ranges::find(*order, to));
    }
  }
}

TEST_CASE("a cycle of a million nodes does not overflow the stack") {
  constexpr graph::Node kNodes = 1'000'000;
  std::vector<graph::Edge> edges;
  edges.reserve(kNodes);
  for (graph::Node node = 0; node < kNodes; ++node) edges.push_back({node, (node + 1) % kNodes});
  CHECK(graph::strongComponents({kNodes, edges}).count == 1);
}

}  // namespace
}  // namespace causalcheck::test
