#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "causalcheck/graph/digraph.h"

// Graphs for tests and benchmarks. The entry is node 0.
namespace causalcheck::cfg::oracle {

using graph::Node;
using Successors = std::vector<std::vector<Node>>;
using Random = std::mt19937;

inline Node below(Random& random, std::size_t bound) { return static_cast<Node>(random() % bound); }

graph::Digraph digraphOf(const Successors& successors);
/// As a `cfg` design with blocks named b0, b1 and so on.
std::string jsonOf(const Successors& successors);

/// Anything goes: unreachable nodes, self-loops, repeated edges, any number of exits.
Successors arbitraryGraph(Node count, Random& random);
/// Every node is reachable, and has one further edge to any node but the entry.
Successors randomGraph(Node count, Random& random);
/// Nested sequences, conditions and loops, numbered in program order, with about `count` nodes.
Successors structuredGraph(Node count, Random& random);
/// The same graph with all nodes but the entry in another order.
Successors shuffled(const Successors& successors, Random& random);
Successors chainGraph(Node count);
/// A two-way chain that is entered at both ends: quadratic for Cooper-Harvey-Kennedy.
Successors ladderGraph(Node count);
/// A chain whose end and the entry both branch to many leaves: quadratic for plain Semi-NCA.
Successors combGraph(Node count);

}  // namespace causalcheck::cfg::oracle
