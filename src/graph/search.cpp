#include "causalcheck/graph/search.h"

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include "causalcheck/graph/csr.h"

namespace causalcheck::graph {
namespace {

using BoostEdge = BoostGraph::edge_descriptor;

Edge endsOf(BoostEdge edge, const BoostGraph& graph) {
  return {boost::source(edge, graph), boost::target(edge, graph)};
}

struct Allowed {
  const BoostGraph* graph = nullptr;
  const EdgeFilter* filter = nullptr;
  bool operator()(BoostEdge edge) const {
    return !*filter || (*filter)(endsOf(edge, *graph), (*graph)[edge]);
  }
};

/// Boost's searches cannot be stopped except by throwing, so this queue ends one by looking empty.
/// It keeps every node that it was given, which are the colours to reset afterwards.
struct StoppableQueue {
  using value_type = Node;
  using size_type = std::size_t;
  std::vector<Node> seen;
  std::size_t front = 0;
  bool stopped = false;

  void push(Node node) { seen.push_back(node); }
  void pop() { ++front; }
  Node& top() { return seen[front]; }
  const Node& top() const { return seen[front]; }
  size_type size() const { return stopped ? 0 : seen.size() - front; }
  bool empty() const { return size() == 0; }
};

template <class Callback>
struct OnTreeEdge : boost::default_bfs_visitor {
  explicit OnTreeEdge(Callback& callback) : callback_(&callback) {}
  template <class Graph>
  void tree_edge(BoostEdge edge, const Graph& /*graph*/) const {
    (*callback_)(edge);
  }

 private:
  Callback* callback_;
};

/// Boost's colour values over one byte a node.
struct ColourMap {
  using key_type = Node;
  using value_type = boost::default_color_type;
  using reference = value_type;
  using category = boost::read_write_property_map_tag;
  unsigned char* colours;

  friend value_type get(ColourMap map, Node node) {
    return static_cast<value_type>(map.colours[node]);
  }
  friend void put(ColourMap map, Node node, value_type colour) {
    map.colours[node] = static_cast<unsigned char>(colour);
  }
};

template <class Callback>
void visitBreadthFirst(const BoostGraph& graph, std::span<const Node> starts,
                       const EdgeFilter& allows, StoppableQueue& queue,
                       std::vector<unsigned char>& colours, Callback onTreeEdge) {
  const boost::filtered_graph<BoostGraph, Allowed> filtered(graph, Allowed{&graph, &allows});
  boost::breadth_first_visit(filtered, starts.begin(), starts.end(), queue,
                             OnTreeEdge<Callback>(onTreeEdge), ColourMap{colours.data()});
}

}  // namespace

std::vector<bool> reachableFrom(const Digraph& graph, std::span<const Node> starts,
                                const EdgeFilter& allows) {
  StoppableQueue queue;
  std::vector<unsigned char> colours(graph.nodeCount(), boost::white_color);
  visitBreadthFirst(graph.csr().graph, starts, allows, queue, colours, [](BoostEdge) {});
  std::vector<bool> reached(graph.nodeCount());
  for (const Node node : queue.seen) reached[node] = true;
  return reached;
}

PathFinder::PathFinder(Digraph graph)
    : graph_(std::move(graph)),
      colours_(graph_.nodeCount(), boost::white_color),
      arrivals_(graph_.nodeCount()) {}

std::optional<Path> PathFinder::shortestPath(std::span<const Node> starts,
                                             const std::function<bool(Node)>& isTarget,
                                             const EdgeFilter& allows) {
  for (const Node start : starts) {
    if (isTarget(start)) return Path{{start}, {}};
    arrivals_[start].from = start;
  }
  const BoostGraph& graph = graph_.csr().graph;
  StoppableQueue queue;
  Node target = 0;
  visitBreadthFirst(graph, starts, allows, queue, colours_, [&](BoostEdge edge) {
    const auto [from, to] = endsOf(edge, graph);
    arrivals_[to] = {from, graph[edge]};
    if (!queue.stopped && isTarget(to)) {
      queue.stopped = true;
      target = to;
    }
  });
  for (const Node node : queue.seen) colours_[node] = boost::white_color;
  if (!queue.stopped) return std::nullopt;

  Path path{{target}, {}};
  for (Node node = target; arrivals_[node].from != node; node = arrivals_[node].from) {
    path.nodes.push_back(arrivals_[node].from);
    path.edges.push_back(arrivals_[node].by);
  }
  std::ranges::reverse(path.nodes);
  std::ranges::reverse(path.edges);
  return path;
}

std::optional<Path> PathFinder::shortestPath(Node start, Node target, const EdgeFilter& allows) {
  return shortestPath(
      std::span(&start, 1), [target](Node node) { return node == target; }, allows);
}

std::optional<Path> PathFinder::shortestCycleThrough(Node node, const EdgeFilter& allows) {
  EdgeIndex closing = 0;
  const auto closesCycle = [&](Node last) {
    const std::span<const Node> successors = graph_.successors(last);
    for (std::size_t i = 0; i < successors.size(); ++i) {
      closing = graph_.edgesFrom(last)[i];
      if (successors[i] == node && (!allows || allows({last, node}, closing))) return true;
    }
    return false;
  };
  std::optional<Path> path = shortestPath(std::span(&node, 1), closesCycle, allows);
  if (path) {
    path->nodes.push_back(node);
    path->edges.push_back(closing);
  }
  return path;
}

Components strongComponents(const Digraph& graph) {
  // Tarjan's method. Boost's takes 32 bytes for each level of a deep search, where this takes 12.
  struct Frame {
    Node node;
    std::uint32_t nextEdge;
    std::uint32_t lowestPlace;
  };
  constexpr std::uint32_t kUnseen = std::numeric_limits<std::uint32_t>::max();
  // Until a node is done, `of` holds its place in `open`.
  Components components{.of = std::vector<std::uint32_t>(graph.nodeCount(), kUnseen)};
  std::vector<bool> isDone(graph.nodeCount());
  std::vector<Node> open;
  std::vector<Frame> frames;
  open.reserve(graph.nodeCount());
  frames.reserve(graph.nodeCount());
  const auto enter = [&](Node node) {
    components.of[node] = static_cast<std::uint32_t>(open.size());
    frames.push_back({node, 0, components.of[node]});
    open.push_back(node);
  };
  const auto leave = [&](const Frame frame) {
    frames.pop_back();
    if (frame.lowestPlace < components.of[frame.node]) {
      frames.back().lowestPlace = std::min(frames.back().lowestPlace, frame.lowestPlace);
      return;
    }
    for (; open.size() > frame.lowestPlace; open.pop_back()) {
      components.of[open.back()] = components.count;
      isDone[open.back()] = true;
    }
    ++components.count;
  };
  for (Node root = 0; root < graph.nodeCount(); ++root) {
    if (!isDone[root]) enter(root);
    while (!frames.empty()) {
      Frame& frame = frames.back();
      const std::span<const Node> successors = graph.successors(frame.node);
      if (frame.nextEdge == successors.size()) {
        leave(frame);
      } else if (const Node next = successors[frame.nextEdge++]; components.of[next] == kUnseen) {
        enter(next);
      } else if (!isDone[next]) {
        frame.lowestPlace = std::min(frame.lowestPlace, components.of[next]);
      }
    }
  }
  return components;
}

std::optional<std::vector<Node>> topologicalOrder(const Digraph& graph) {
  // Kahn's method: unlike Boost's sort it needs no exception for a cycle, and keeps sources first.
  std::vector<std::uint32_t> waiting(graph.nodeCount());
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    for (const Node successor : graph.successors(node)) ++waiting[successor];
  }
  std::vector<Node> order;
  order.reserve(graph.nodeCount());
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    if (waiting[node] == 0) order.push_back(node);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const Node successor : graph.successors(order[next])) {
      if (--waiting[successor] == 0) order.push_back(successor);
    }
  }
  if (order.size() != graph.nodeCount()) return std::nullopt;
  return order;
}

}  // namespace causalcheck::graph
