#include <fmt/core.h>

#include <algorithm>

#include "causalcheck/support/text.h"
#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

/// Deeper levels give their depth as a number, or a long chain would print n^2 spaces.
constexpr std::uint32_t kMostIndentedLevels = 24;

void appendLine(std::uint32_t depth, std::string_view text, std::string& out) {
  if (depth > kMostIndentedLevels) {
    out += fmt::format("  [{}] ", depth);
  } else {
    out += "  ";
    for (std::uint32_t level = 0; level < depth; ++level) out += "| ";
  }
  out += text;
  out += '\n';
}

void appendTree(const cfg::Function& function, const graph::DominatorTree& tree, std::string& out) {
  std::vector<std::uint32_t> depths(function.blocks.size() + 1);
  for (const cfg::Node node : tree.preorder()) {
    if (const auto parent = tree.parent(node)) depths[node] = depths[*parent] + 1;
    const bool isBlock = node < function.blocks.size();
    appendLine(depths[node], isBlock ? printable(function.nameOf(node)) : "(exit)", out);
  }
}

void appendDominators(CfgFacts& facts, std::string& out) {
  const cfg::Function& function = facts.function();
  appendTree(function, facts.dominators(), out);
  std::vector<cfg::Node> unreachable;
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (!facts.dominators().contains(block)) unreachable.push_back(block);
  }
  if (!unreachable.empty())
    appendLine(0, "unreachable: " + joinBlockNames(function, unreachable), out);
}

void appendPostDominators(CfgFacts& facts, std::string& out) {
  const graph::PostDominators& post = facts.postDominators();
  appendTree(facts.function(), post.tree(), out);
  if (post.tiedNodes().empty()) return;
  appendLine(
      0, "endless loops count as ending at: " + joinBlockNames(facts.function(), post.tiedNodes()),
      out);
}

void appendSets(const cfg::Function& function, const graph::Digraph& sets, std::string& out) {
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (sets.successors(block).empty()) continue;
    appendLine(
        0,
        printable(function.nameOf(block)) + ": " + joinBlockNames(function, sets.successors(block)),
        out);
  }
}

void appendLoops(CfgFacts& facts, std::string& out) {
  const graph::LoopForest& loops = facts.loops();
  const graph::Digraph members = facts.loopMembers();
  std::vector<std::pair<cfg::Node, std::uint32_t>> pending;
  for (const cfg::Node header : facts.loopHeaders()) {
    if (!loops.enclosing(header)) pending.emplace_back(header, 0);
  }
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    const auto [header, depth] = pending.back();
    pending.pop_back();
    const auto firstInner = static_cast<std::ptrdiff_t>(pending.size());
    std::vector<cfg::Node> blocks{header};
    for (const cfg::Node block : members.successors(header)) {
      if (loops.isHeader(block)) {
        pending.emplace_back(block, depth + 1);
      } else {
        blocks.push_back(block);
      }
    }
    std::reverse(pending.begin() + firstInner, pending.end());
    appendLine(depth, joinBlockNames(facts.function(), blocks), out);
  }
}

void appendLoopHeaders(CfgFacts& facts, std::string& out) {
  const std::vector<cfg::Node> headers = facts.loopHeaders();
  if (!headers.empty()) appendLine(0, joinBlockNames(facts.function(), headers), out);
}

void appendIrreducible(CfgFacts& facts, std::string& out) {
  for (const graph::IrreducibleRegion& region : facts.irreducibleRegions()) {
    appendLine(0,
               fmt::format("{} (entered at {})", joinBlockNames(facts.function(), region.nodes),
                           joinBlockNames(facts.function(), region.entries)),
               out);
  }
}

}  // namespace

std::string joinBlockNames(const cfg::Function& function, std::span<const cfg::Node> blocks,
                           std::string_view separator) {
  std::string text;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (index > 0) text += separator;
    text += printable(function.nameOf(blocks[index]));
  }
  return text;
}

void writePartAsText(CfgFacts& facts, CfgPart part, std::string& out) {
  out += fmt::format("\n{}\n", titleOf(part));
  const std::size_t afterTitle = out.size();
  switch (part) {
    case CfgPart::Idom: appendDominators(facts, out); break;
    case CfgPart::Ipdom: appendPostDominators(facts, out); break;
    case CfgPart::Frontier:
    case CfgPart::ControlDependence: appendSets(facts.function(), facts.relation(part), out); break;
    case CfgPart::LoopHeaders: appendLoopHeaders(facts, out); break;
    case CfgPart::Loops: appendLoops(facts, out); break;
    case CfgPart::Irreducible: appendIrreducible(facts, out); break;
  }
  if (out.size() == afterTitle) appendLine(0, "(none)", out);
}

}  // namespace causalcheck::driver
