#pragma once

#include <optional>
#include <vector>

#include "oracles/cfg/graphs.h"

// Each gives immediate dominators from node 0, as `graph::immediateDominators` does.
namespace causalcheck::cfg::oracle {

/// What `starts` reach once `removed` is taken out of the graph.
std::vector<bool> reachedWithout(const Successors& graph, std::vector<Node> starts,
                                 std::optional<Node> removed);

/// `[a][b]` is whether b is reachable, and is no longer so without a.
std::vector<std::vector<bool>> dominanceByDefinition(const Successors& graph, Node root = 0);
std::vector<Node> idomByDefinition(const Successors& graph, Node root = 0);
std::vector<Node> idomByCooperHarveyKennedy(const Successors& graph);
std::vector<Node> idomByLengauerTarjan(const Successors& graph);

Successors reversed(const Successors& graph);

}  // namespace causalcheck::cfg::oracle
