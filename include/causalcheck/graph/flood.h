#pragma once

#include <cstddef>
#include <vector>

#include "causalcheck/graph/digraph.h"

namespace causalcheck::graph {

/// Marks all that `start` reaches without entering a marked node, and says how many those are.
/// Any number of floods over the same marks take linear time together.
inline std::size_t flood(const Digraph& graph, Node start, std::vector<bool>& marked) {
  if (marked[start]) return 0;
  marked[start] = true;
  std::size_t count = 0;
  for (std::vector<Node> pending{start}; !pending.empty(); ++count) {
    const Node node = pending.back();
    pending.pop_back();
    for (const Node successor : graph.successors(node)) {
      if (marked[successor]) continue;
      marked[successor] = true;
      pending.push_back(successor);
    }
  }
  return count;
}

}  // namespace causalcheck::graph
