#include "oracles/cfg/dominators.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dominator_tree.hpp>

#include <algorithm>
#include <limits>

#include "causalcheck/graph/dominators.h"

namespace causalcheck::cfg::oracle {
namespace {

std::vector<Node> postorder(const Successors& graph) {
  std::vector<Node> order;
  std::vector<bool> seen(graph.size());
  seen[0] = true;
  for (std::vector<std::pair<Node, std::size_t>> stack{{0, 0}}; !stack.empty();) {
    auto& [node, next] = stack.back();
    if (next == graph[node].size()) {
      order.push_back(node);
      stack.pop_back();
    } else if (const Node target = graph[node][next++]; !seen[target]) {
      seen[target] = true;
      stack.emplace_back(target, 0);
    }
  }
  return order;
}

}  // namespace

Successors reversed(const Successors& graph) {
  Successors predecessors(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node next : graph[node]) predecessors[next].push_back(node);
  }
  return predecessors;
}

std::vector<bool> reachedWithout(const Successors& graph, std::vector<Node> starts,
                                 std::optional<Node> removed) {
  std::vector<bool> reached(graph.size());
  while (!starts.empty()) {
    const Node node = starts.back();
    starts.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    starts.insert(starts.end(), graph[node].begin(), graph[node].end());
  }
  return reached;
}

std::vector<std::vector<bool>> dominanceByDefinition(const Successors& graph, Node root) {
  const std::vector<bool> reachable = reachedWithout(graph, {root}, std::nullopt);
  std::vector<std::vector<bool>> dominates;
  for (Node a = 0; a < graph.size(); ++a) {
    std::vector<bool> row = reachedWithout(graph, {root}, a);
    for (Node b = 0; b < graph.size(); ++b) row[b] = reachable[b] && !row[b];
    dominates.push_back(std::move(row));
  }
  return dominates;
}

std::vector<Node> idomByDefinition(const Successors& graph, Node root) {
  const std::vector<std::vector<bool>> dominates = dominanceByDefinition(graph, root);
  std::vector<Node> idom(graph.size(), graph::kNoNode);
  for (Node b = 0; b < graph.size(); ++b) {
    for (Node a = 0; a < graph.size(); ++a) {
      const bool isCloser = idom[b] == graph::kNoNode || dominates[idom[b]][a];
      if (a != b && dominates[a][b] && isCloser) idom[b] = a;
    }
  }
  idom[root] = root;
  return idom;
}

std::vector<Node> idomByCooperHarveyKennedy(const Successors& graph) {
  const Successors predecessors = reversed(graph);
  const std::vector<Node> order = postorder(graph);
  std::vector<Node> rank(graph.size());
  for (Node at = 0; at < order.size(); ++at) rank[order[at]] = at;
  std::vector<Node> idom(graph.size(), graph::kNoNode);
  idom[0] = 0;
  const auto meet = [&](Node a, Node b) {
    while (a != b) (rank[a] < rank[b] ? a : b) = idom[rank[a] < rank[b] ? a : b];
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
      Node common = graph::kNoNode;
      for (const Node from : predecessors[*node]) {
        if (idom[from] == graph::kNoNode) continue;
        common = common == graph::kNoNode ? from : meet(common, from);
      }
      if (std::exchange(idom[*node], common) != common) changed = true;
    }
  }
  return idom;
}

std::vector<Node> idomByLengauerTarjan(const Successors& graph) {
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;
  Graph copy(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node next : graph[node]) add_edge(node, next, copy);
  }
  // The short form of the call numbers unreachable nodes 0, and so takes them for the entry.
  std::vector<std::size_t> numbers(graph.size(), std::numeric_limits<std::size_t>::max());
  std::vector<std::size_t> parents(graph.size(), Graph::null_vertex());
  std::vector<std::size_t> byNumber = parents;
  std::vector<std::size_t> found = parents;
  const auto index = get(boost::vertex_index, copy);
  boost::lengauer_tarjan_dominator_tree(
      copy, 0, index, boost::make_iterator_property_map(numbers.begin(), index),
      boost::make_iterator_property_map(parents.begin(), index), byNumber,
      boost::make_iterator_property_map(found.begin(), index));
  std::vector<Node> idom(found.size());
  std::ranges::transform(found, idom.begin(), [](std::size_t node) {
    return node == Graph::null_vertex() ? graph::kNoNode : static_cast<Node>(node);
  });
  idom[0] = 0;
  return idom;
}

}  // namespace causalcheck::cfg::oracle
