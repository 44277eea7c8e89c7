#pragma once

#include <vector>

#include "analysis/aie/engine/code.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::aie::engine {

/// Sorts agents into the connected parts of an undirected graph.
class Partition {
 public:
  void join(AgentId a, AgentId b) {
    edges_.push_back({a.index(), b.index()});
    edges_.push_back({b.index(), a.index()});
  }
  graph::Components parts(std::size_t agents) const {
    return graph::strongComponents(graph::Digraph(agents, edges_));
  }

 private:
  std::vector<graph::Edge> edges_;
};

}  // namespace causalcheck::aie::engine
