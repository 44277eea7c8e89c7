#include "driver/cfg/facts.h"

#include <fmt/format.h>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"

namespace causalcheck::driver {

std::string_view titleOf(CfgPart part) {
  switch (part) {
    case CfgPart::Idom: return "Dominator tree";
    case CfgPart::Ipdom: return "Post-dominator tree";
    case CfgPart::Frontier: return "Dominance frontiers";
    case CfgPart::ControlDependence:
      return "Control dependence (block: branches that decide on it)";
    case CfgPart::LoopHeaders: return "Loop headers";
    case CfgPart::Loops: return "Loops (header first)";
    case CfgPart::Irreducible: return "Irreducible regions";
  }
  return {};
}

const graph::DominatorTree& CfgFacts::dominators() {
  return dominators_ ? *dominators_ : dominators_.emplace(function_->graph, function_->entry);
}

const graph::PostDominators& CfgFacts::postDominators() {
  return postDominators_ ? *postDominators_ : postDominators_.emplace(function_->graph);
}

const graph::LoopForest& CfgFacts::loops() {
  return loops_ ? *loops_ : loops_.emplace(function_->graph.reversed(), dominators());
}

std::vector<cfg::Node> CfgFacts::loopHeaders() {
  std::vector<cfg::Node> headers;
  for (cfg::Node block = 0; block < function_->blocks.size(); ++block) {
    if (loops().isHeader(block)) headers.push_back(block);
  }
  return headers;
}

graph::Digraph CfgFacts::loopMembers() {
  std::vector<graph::Edge> edges;
  for (cfg::Node block = 0; block < function_->blocks.size(); ++block) {
    if (const auto header = loops().enclosing(block)) edges.push_back({*header, block});
  }
  return {function_->blocks.size(), edges};
}

std::vector<graph::IrreducibleRegion> CfgFacts::irreducibleRegions() {
  return graph::findIrreducibleRegions(function_->graph, dominators());
}

graph::Digraph CfgFacts::relation(CfgPart part) {
  const graph::Digraph& flow = function_->graph;
  std::optional<graph::Digraph> sets =
      part == CfgPart::Frontier
          ? graph::dominanceFrontiers(flow.reversed(), dominators(), kMaxRelationEntries)
          : graph::controlDependence(flow, postDominators(), kMaxRelationEntries);
  if (sets) return std::move(*sets);
  throw InputError(kInputLimit, function_->blocks[function_->entry].span,
                   fmt::format("the `{}` of `{}` has more than {} entries", keyOf(part),
                               function_->name, kMaxRelationEntries),
                   "Ask for the other parts alone, as in `--show idom,ipdom,loops`.");
}

}  // namespace causalcheck::driver
