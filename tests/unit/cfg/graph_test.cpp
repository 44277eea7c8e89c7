#include <algorithm>

#include "causalcheck/graph/dominators.h"
#include "causalcheck/graph/loops.h"
#include "causalcheck/graph/post_dominators.h"
#include "oracles/cfg/dominators.h"
#include "support/test.h"

namespace causalcheck::cfg::oracle {
namespace {

using Matrix = std::vector<std::vector<bool>>;

template <class Test>
void forSmallGraphs(Test test) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    test(arbitraryGraph(1 + below(random, 20), random));
  }
}

template <class Predicate>
std::vector<Node> nodesWhere(const Successors& graph, Predicate predicate) {
  std::vector<Node> nodes;
  for (Node node = 0; node < graph.size(); ++node) {
    if (predicate(node)) nodes.push_back(node);
  }
  return nodes;
}

Successors rowsOf(const graph::Digraph& graph) {
  Successors rows;
  for (Node node = 0; node < graph.nodeCount(); ++node) {
    rows.emplace_back(graph.successors(node).begin(), graph.successors(node).end());
  }
  return rows;
}

/// The reversed graph, with a last node that leads to the exits and to `tied`.
Successors fromExit(const Successors& graph, std::span<const Node> tied) {
  Successors backwards = reversed(graph);
  backwards.push_back(nodesWhere(graph, [&](Node node) { return graph[node].empty(); }));
  backwards.back().insert(backwards.back().end(), tied.begin(), tied.end());
  return backwards;
}

TEST_CASE("dominators equal the definition and two other algorithms") {
  forSmallGraphs([](const Successors& graph) {
    const std::vector<Node> expected = idomByDefinition(graph);
    REQUIRE(graph::immediateDominators(digraphOf(graph), 0) == expected);
    REQUIRE(idomByLengauerTarjan(graph) == expected);
    REQUIRE(idomByCooperHarveyKennedy(graph) == expected);

    const auto root = static_cast<Node>(graph.size() / 2);
    const graph::DominatorTree tree(digraphOf(graph), root);
    Matrix dominates(graph.size(), std::vector<bool>(graph.size()));
    for (Node a = 0; a < graph.size(); ++a) {
      for (Node b = 0; b < graph.size(); ++b) dominates[a][b] = tree.dominates(a, b);
    }
    REQUIRE(dominates == dominanceByDefinition(graph, root));
  });
}

TEST_CASE("dominators of larger graphs equal those of Lengauer-Tarjan") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    // The comb uses up the plain walk's budget, so the rest is solved with jump pointers.
    Successors comb = combGraph(1000);
    comb[0].resize(400);
    for (Node leaf = 899; leaf < 1000; ++leaf) comb[below(random, 500)].push_back(leaf);
    for (const Successors& graph : {randomGraph(2000, random), arbitraryGraph(2000, random),
                                    shuffled(structuredGraph(2000, random), random), comb}) {
      REQUIRE(graph::immediateDominators(digraphOf(graph), 0) == idomByLengauerTarjan(graph));
    }
  }
}

TEST_CASE("a million nodes overflow no stack and meet no quadratic case") {
  constexpr Node kCount = 1'000'000;
  const auto childrenOfEntry = [](const Successors& graph) {
    return std::ranges::count(graph::immediateDominators(digraphOf(graph), 0), 0) - 1;
  };
  CHECK(childrenOfEntry(ladderGraph(kCount)) == kCount - 1);
  CHECK(childrenOfEntry(combGraph(kCount)) == kCount / 2 + 1);

  Successors ring = chainGraph(kCount);
  ring.back() = {1};
  const graph::Digraph endless = digraphOf(ring);
  const graph::DominatorTree tree(endless, 0);
  CHECK(graph::LoopForest(endless.reversed(), tree).enclosing(kCount - 1) == 1U);
  CHECK(graph::PostDominators(endless).immediate(1) == 2U);
}

TEST_CASE("frontiers equal the definition") {
  forSmallGraphs([](const Successors& graph) {
    const Matrix dominates = dominanceByDefinition(graph);
    const Successors predecessors = reversed(graph);
    Successors expected;
    for (Node a = 0; a < graph.size(); ++a) {
      expected.push_back(nodesWhere(graph, [&](Node b) {
        return (a == b || !dominates[a][b]) &&
               std::ranges::any_of(predecessors[b], [&](Node from) { return dominates[a][from]; });
      }));
    }
    const graph::Digraph digraph = digraphOf(graph);
    const graph::DominatorTree tree(digraph, 0);
    const std::size_t entries = digraphOf(expected).edgeCount();
    REQUIRE(rowsOf(*graph::dominanceFrontiers(digraph.reversed(), tree, entries)) == expected);
    if (entries > 0) REQUIRE(!graph::dominanceFrontiers(digraph.reversed(), tree, entries - 1));
  });
}

TEST_CASE("post-dominators and control dependence equal the definition") {
  forSmallGraphs([](const Successors& graph) {
    const graph::PostDominators post(digraphOf(graph));
    const Successors backwards = fromExit(graph, post.tiedNodes());
    const std::vector<Node> ipdom = idomByDefinition(backwards, post.exit());
    const Matrix postDominates = dominanceByDefinition(backwards, post.exit());
    Successors expected;
    for (Node node = 0; node < graph.size(); ++node) {
      REQUIRE(post.immediate(node).value_or(post.exit()) == ipdom[node]);
      expected.push_back(nodesWhere(graph, [&](Node branch) {
        const std::vector<Node>& ways = graph[branch];
        return std::ranges::any_of(ways, [&](Node way) { return way != ways.front(); }) &&
               std::ranges::any_of(ways, [&](Node way) { return postDominates[node][way]; }) &&
               (node == branch || !postDominates[node][branch]);
      }));
    }
    REQUIRE(rowsOf(*graph::controlDependence(digraphOf(graph), post, 1000)) == expected);

    // A tie is made only where no exit and no other tie can be reached.
    for (const Node tied : post.tiedNodes()) {
      const std::vector<bool> reached = reachedWithout(graph, {tied}, std::nullopt);
      REQUIRE(std::ranges::count_if(backwards.back(), [&](Node end) { return reached[end]; }) == 1);
    }
  });
}

TEST_CASE("the loop forest equals the natural loops") {
  forSmallGraphs([](const Successors& graph) {
    const Matrix dominates = dominanceByDefinition(graph);
    const graph::Digraph digraph = digraphOf(graph);
    const graph::LoopForest forest(digraph.reversed(), graph::DominatorTree(digraph, 0));
    const Successors predecessors = reversed(graph);
    for (Node header = 0; header < graph.size(); ++header) {
      std::vector<Node> latches = predecessors[header];
      std::erase_if(latches, [&](Node from) { return !dominates[header][from]; });
      const std::vector<bool> body = reachedWithout(predecessors, latches, header);
      const auto liesInside = [&](Node node) {
        std::optional<Node> around = forest.enclosing(node);
        while (around && around != header) around = forest.enclosing(*around);
        return around.has_value();
      };
      REQUIRE(forest.isHeader(header) == !latches.empty());
      REQUIRE(nodesWhere(graph, liesInside) ==
              nodesWhere(graph, [&](Node node) { return body[node] && dominates[0][node]; }));
    }
  });
}

/// Hecht and Ullman: drop self-loops, and merge each node that has one predecessor into it.
bool collapsesToOneNode(Successors graph) {
  std::vector<bool> alive = reachedWithout(graph, {0}, std::nullopt);
  for (Node round = 0; round < graph.size(); ++round) {
    for (Node node = 1; node < graph.size(); ++node) {
      const std::vector<Node> from = nodesWhere(graph, [&](Node other) {
        return alive[other] && other != node && std::ranges::count(graph[other], node) > 0;
      });
      if (!alive[node] || from.size() != 1) continue;
      graph[from[0]].insert(graph[from[0]].end(), graph[node].begin(), graph[node].end());
      alive[node] = false;
    }
  }
  return std::ranges::count(alive, true) == 1;
}

TEST_CASE("irreducible regions are found exactly in the graphs that do not collapse") {
  forSmallGraphs([](const Successors& graph) {
    const graph::Digraph digraph = digraphOf(graph);
    const auto regions = graph::findIrreducibleRegions(digraph, graph::DominatorTree(digraph, 0));
    REQUIRE(regions.empty() == collapsesToOneNode(graph));
    for (const graph::IrreducibleRegion& region : regions) {
      const auto isEnteredFromOutside = [&](Node node) {
        Successors cut = graph;
        for (const Node inside : region.nodes) cut[inside].clear();
        return std::ranges::binary_search(region.nodes, node) && reachedWithout(cut, {0}, {})[node];
      };
      REQUIRE(region.entries.size() >= 2);
      REQUIRE(region.entries == nodesWhere(graph, isEnteredFromOutside));
    }
  });
}

TEST_CASE("threads meet again within a round of an endless loop") {
  const graph::Reconvergence inside(digraphOf({{1}, {3, 4}, {1}, {2}, {2}}), 0);
  CHECK(inside.pointOf(1) == 2U);
  const graph::Reconvergence atHeader(digraphOf({{1}, {2}, {3, 4}, {1}, {1}}), 0);
  CHECK(atHeader.pointOf(2) == 1U);
  const graph::Reconvergence never(digraphOf({{1, 2}, {1}, {}}), 0);
  CHECK(!never.pointOf(0));
}

}  // namespace
}  // namespace causalcheck::cfg::oracle
