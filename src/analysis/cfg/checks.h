#pragma once

#include <vector>

#include "causalcheck/diag/finding.h"
#include "causalcheck/graph/dominators.h"
#include "causalcheck/model/cfg.h"

namespace causalcheck::cfg {

/// A function, with what all checks need to know about it.
struct Flow {
  explicit Flow(const Function& analysed)
      : function(analysed),
        predecessors(analysed.graph.reversed()),
        dominators(analysed.graph, analysed.entry) {}

  bool isReachable(Node block) const { return dominators.contains(block); }

  const Function& function;
  graph::Digraph predecessors;
  graph::DominatorTree dominators;
};

std::vector<Finding> findUnreachableBlocks(const Flow& flow);
std::vector<Finding> findIrreducibleLoops(const Flow& flow);
std::vector<Finding> findBlocksWithoutExit(const Flow& flow);
std::vector<Finding> findWrongClaims(const Flow& flow);
std::vector<Finding> findPhiMismatches(const Flow& flow);
/// Values that are defined twice, never, or not on every path to a use.
std::vector<Finding> findValueFaults(const Flow& flow);
/// Every phi must have an input for each predecessor.
std::vector<Finding> findDivergentBarriers(const Flow& flow);

}  // namespace causalcheck::cfg
