#include <fmt/format.h>

#include "causalcheck/report/dot.h"
#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

using Emphasis = Picture::Emphasis;

void drawBlock(const cfg::Function& function, cfg::Node block, report::DotWriter& dot,
               Emphasis emphasis = Emphasis::Normal, const char* detail = "") {
  dot.node(block,
           {.label = std::string(function.nameOf(block)), .detail = detail, .emphasis = emphasis});
}

void drawEdges(const graph::Digraph& edges, report::DotWriter& dot) {
  for (cfg::Node from = 0; from < edges.nodeCount(); ++from) {
    for (const cfg::Node to : edges.successors(from)) dot.edge({.from = from, .to = to});
  }
}

void drawTree(const cfg::Function& function, const graph::DominatorTree& tree,
              report::DotWriter& dot) {
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (tree.contains(block)) {
      drawBlock(function, block, dot);
    } else {
      drawBlock(function, block, dot, Emphasis::Faint, "unreachable");
    }
  }
  if (tree.root() == function.blocks.size()) dot.node(tree.root(), {.label = "(exit)"});
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (const auto parent = tree.parent(block)) dot.edge({.from = *parent, .to = block});
  }
}

void drawSets(const cfg::Function& function, const graph::Digraph& sets, report::DotWriter& dot) {
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    drawBlock(function, block, dot);
  }
  drawEdges(sets, dot);
}

void drawLoops(CfgFacts& facts, const graph::Digraph& edges, report::DotWriter& dot) {
  for (cfg::Node block = 0; block < facts.function().blocks.size(); ++block) {
    if (facts.loops().isHeader(block)) {
      drawBlock(facts.function(), block, dot, Emphasis::Involved, "loop header");
    } else {
      drawBlock(facts.function(), block, dot);
    }
  }
  drawEdges(edges, dot);
}

void drawIrreducible(CfgFacts& facts, report::DotWriter& dot) {
  const cfg::Function& function = facts.function();
  std::vector<bool> isInside(function.blocks.size());
  std::vector<bool> isEntry(function.blocks.size());
  for (const graph::IrreducibleRegion& region : facts.irreducibleRegions()) {
    for (const cfg::Node block : region.nodes) isInside[block] = true;
    for (const cfg::Node block : region.entries) isEntry[block] = true;
  }
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    drawBlock(function, block, dot, isInside[block] ? Emphasis::Involved : Emphasis::Normal,
              isEntry[block] ? "entry of the cycle" : "");
  }
  drawEdges(function.graph, dot);
}

}  // namespace

void writePartAsDot(CfgFacts& facts, CfgPart part, report::TextSink& out) {
  const cfg::Function& function = facts.function();
  report::DotWriter dot(fmt::format("{}: {}", function.name, titleOf(part)), out);
  switch (part) {
    case CfgPart::Idom: drawTree(function, facts.dominators(), dot); break;
    case CfgPart::Ipdom: drawTree(function, facts.postDominators().tree(), dot); break;
    case CfgPart::Frontier:
    case CfgPart::ControlDependence: drawSets(function, facts.relation(part), dot); break;
    case CfgPart::LoopHeaders: drawLoops(facts, function.graph, dot); break;
    case CfgPart::Loops: drawLoops(facts, facts.loopMembers(), dot); break;
    case CfgPart::Irreducible: drawIrreducible(facts, dot); break;
  }
  dot.end();
}

}  // namespace causalcheck::driver
