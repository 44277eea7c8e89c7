#include <fmt/core.h>

#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

Picture drawTree(const cfg::Function& function, const graph::DominatorTree& tree) {
  Picture picture = drawBlocks(function, {});
  if (tree.root() == function.blocks.size()) picture.nodes.push_back({.label = "(exit)"});
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (const auto parent = tree.parent(block))
      picture.edges.push_back({.from = *parent, .to = block});
    if (tree.contains(block)) continue;
    picture.nodes[block].detail = "unreachable";
    picture.nodes[block].emphasis = Picture::Emphasis::Faint;
  }
  return picture;
}

Picture drawLoops(CfgFacts& facts, const graph::Digraph& edges) {
  Picture picture = drawBlocks(facts.function(), edges);
  for (const cfg::Node header : facts.loopHeaders()) {
    picture.nodes[header].detail = "loop header";
    picture.nodes[header].emphasis = Picture::Emphasis::Involved;
  }
  return picture;
}

Picture drawIrreducible(CfgFacts& facts) {
  Picture picture = drawBlocks(facts.function(), facts.function().graph);
  for (const graph::IrreducibleRegion& region : facts.irreducibleRegions()) {
    for (const cfg::Node block : region.nodes)
      picture.nodes[block].emphasis = Picture::Emphasis::Involved;
    for (const cfg::Node block : region.entries) picture.nodes[block].detail = "entry of the cycle";
  }
  return picture;
}

Picture drawUntitled(CfgFacts& facts, CfgPart part) {
  const cfg::Function& function = facts.function();
  switch (part) {
    case CfgPart::Idom: return drawTree(function, facts.dominators());
    case CfgPart::Ipdom: return drawTree(function, facts.postDominators().tree());
    case CfgPart::Frontier:
    case CfgPart::ControlDependence: return drawBlocks(function, facts.relation(part));
    case CfgPart::LoopHeaders: return drawLoops(facts, function.graph);
    case CfgPart::Loops: return drawLoops(facts, facts.loopMembers());
    case CfgPart::Irreducible: return drawIrreducible(facts);
  }
  return {};
}

}  // namespace

Picture drawBlocks(const cfg::Function& function, const graph::Digraph& edges) {
  Picture picture{.title = std::string(function.name)};
  picture.nodes.reserve(function.blocks.size() + 1);
  for (const cfg::Block& block : function.blocks) {
    picture.nodes.push_back({.label = std::string(block.name)});
  }
  picture.edges.reserve(edges.edgeCount());
  for (cfg::Node from = 0; from < edges.nodeCount(); ++from) {
    for (const cfg::Node to : edges.successors(from))
      picture.edges.push_back({.from = from, .to = to});
  }
  return picture;
}

Picture drawPart(CfgFacts& facts, CfgPart part) {
  Picture picture = drawUntitled(facts, part);
  picture.title = fmt::format("{}: {}", picture.title, titleOf(part));
  return picture;
}

}  // namespace causalcheck::driver
