#include "causalcheck/graph/post_dominators.h"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "causalcheck/graph/flood.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::graph {
namespace {

/// The last node that a depth-first search from `start` finds among those not `settled`, trying
/// higher successors first. Adds its cost to `steps`.
Node furthestFrom(const Digraph& graph, Node start, std::vector<bool>& settled,
                  std::uint64_t& steps) {
  std::vector<Node> found;
  std::vector<Node> pending{start};
  for (; !pending.empty(); ++steps) {
    const Node node = pending.back();
    pending.pop_back();
    if (settled[node]) continue;
    settled[node] = true;
    found.push_back(node);
    const std::span<const Node> successors = graph.successors(node);
    const auto added = pending.insert(pending.end(), successors.begin(), successors.end());
    std::sort(added, pending.end());
  }
  for (const Node node : found) settled[node] = false;
  return found.back();
}

/// LLVM's choice of one node in each endless loop. Its way of choosing can take quadratic time,
/// so past a linear budget the remaining loops are tied at their last node.
std::vector<Node> chooseTiedNodes(const Digraph& graph, const Digraph& predecessors) {
  EndlessLoops endless = findEndlessLoops(graph, predecessors);
  if (endless.loops.empty()) return {};
  const std::uint64_t budget = 16ULL * graph.edgeCount() + 1'000'000;
  std::uint64_t steps = 0;
  std::vector<bool>& settled = endless.reachesExit;
  std::vector<bool> chosen(graph.nodeCount());
  for (Node node = 0; node < graph.nodeCount() && steps < budget; ++node) {
    if (settled[node]) continue;
    const Node furthest = furthestFrom(graph, node, settled, steps);
    chosen[furthest] = true;
    flood(predecessors, furthest, settled);
  }
  std::vector<Node> tied;
  for (const std::vector<Node>& loop : endless.loops) {
    const auto found = std::ranges::find_if(loop, [&](Node node) { return chosen[node]; });
    tied.push_back(found == loop.end() ? loop.back() : *found);
  }
  return tied;
}

Digraph reversedFromVirtualExit(const Digraph& graph, std::span<const Node> tied) {
  const Node exit = graph.nodeCount();
  std::vector<Edge> edges;
  edges.reserve(graph.edgeCount() + tied.size() + 1);
  for (Node node = 0; node < exit; ++node) {
    if (graph.successors(node).empty()) edges.push_back({exit, node});
    for (const Node successor : graph.successors(node)) edges.push_back({successor, node});
  }
  for (const Node node : tied) edges.push_back({exit, node});
  return {exit + 1, edges};
}

Digraph branchEdgesOf(const Digraph& graph) {
  std::vector<Edge> edges;
  edges.reserve(graph.edgeCount());
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    const std::span<const Node> successors = graph.successors(node);
    if (std::ranges::adjacent_find(successors, std::not_equal_to{}) == successors.end()) continue;
    for (const Node successor : successors) edges.push_back({node, successor});
  }
  return {graph.nodeCount(), edges};
}

/// Adds a node that ends a round for each endless loop, and after those one exit for them all.
Digraph withRoundEnds(const Digraph& graph, Node entry, std::vector<Node>& headers) {
  const Digraph predecessors = graph.reversed();
  const EndlessLoops endless = findEndlessLoops(graph, predecessors);
  if (endless.loops.empty()) return graph;
  const Node count = graph.nodeCount();
  const std::vector<bool> reachable = reachableFrom(graph, {&entry, 1});
  std::vector<Node> roundEnd(count, kNoNode);
  for (const std::vector<Node>& loop : endless.loops) {
    const auto end = static_cast<Node>(count + headers.size());
    for (const Node node : loop) roundEnd[node] = end;
    const auto entersLoop = [&](Node from) { return reachable[from] && roundEnd[from] != end; };
    const auto header = std::ranges::find_if(loop, [&](Node node) {
      return node == entry || std::ranges::any_of(predecessors.successors(node), entersLoop);
    });
    headers.push_back(header == loop.end() ? loop.front() : *header);
  }

  std::vector<Edge> edges;
  for (Node node = 0; node < count; ++node) {
    for (const Node successor : graph.successors(node)) {
      const Node end = roundEnd[node];
      edges.push_back(
          {node, end != kNoNode && successor == headers[end - count] ? end : successor});
    }
  }
  const auto exit = static_cast<Node>(count + headers.size());
  for (Node end = count; end < exit; ++end) {
    edges.push_back({end, headers[end - count]});
    edges.push_back({end, exit});
  }
  return {exit + 1, edges};
}

}  // namespace

EndlessLoops findEndlessLoops(const Digraph& graph, const Digraph& predecessors) {
  EndlessLoops endless{.reachesExit = std::vector<bool>(graph.nodeCount()), .loops = {}};
  std::size_t reaching = 0;
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    if (graph.successors(node).empty()) reaching += flood(predecessors, node, endless.reachesExit);
  }
  if (reaching == graph.nodeCount()) return endless;

  const Components components = strongComponents(graph);
  std::vector<bool> isLeft(components.count);
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    for (const Node successor : graph.successors(node)) {
      if (components.of[successor] != components.of[node]) isLeft[components.of[node]] = true;
    }
  }
  std::vector<std::uint32_t> loopOf(components.count, kNoNode);
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    const std::uint32_t component = components.of[node];
    if (endless.reachesExit[node] || isLeft[component]) continue;
    if (loopOf[component] == kNoNode) {
      loopOf[component] = static_cast<std::uint32_t>(endless.loops.size());
      endless.loops.emplace_back();
    }
    endless.loops[loopOf[component]].push_back(node);
  }
  return endless;
}

PostDominators::PostDominators(const Digraph& graph)
    : tied_(chooseTiedNodes(graph, graph.reversed())),
      tree_(reversedFromVirtualExit(graph, tied_), graph.nodeCount()) {}

std::optional<Digraph> controlDependence(const Digraph& graph, const PostDominators& post,
                                         std::size_t maxEntries) {
  // These are the frontiers of the reversed graph, except that a tie does not make a branch.
  return dominanceFrontiers(branchEdgesOf(graph), post.tree(), maxEntries);
}

Reconvergence::Reconvergence(const Digraph& graph, Node entry)
    : originalCount_(graph.nodeCount()),
      extended_(withRoundEnds(graph, entry, headers_)),
      post_(extended_) {}

std::optional<Node> Reconvergence::original(Node node) const {
  if (node < originalCount_) return node;
  if (node - originalCount_ < headers_.size()) return headers_[node - originalCount_];
  return std::nullopt;
}

}  // namespace causalcheck::graph
