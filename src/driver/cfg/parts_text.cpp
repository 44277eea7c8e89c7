#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/support/text.h"
#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

/// Deeper levels give their depth as a number, or a long chain would print n^2 spaces.
constexpr std::uint32_t kMostIndentedLevels = 24;

/// The lines below one title.
class Section {
 public:
  Section(std::string_view title, report::TextSink& out) : out_(&out) {
    out += fmt::format("\n{}\n", title);
  }

  void addLine(std::uint32_t depth, std::string_view text) {
    std::string& line = out_->pending();
    if (depth > kMostIndentedLevels) {
      line += fmt::format("  [{}] ", depth);
    } else {
      line += "  ";
      for (std::uint32_t level = 0; level < depth; ++level) line += "| ";
    }
    line += text;
    *out_ += "\n";
    isEmpty_ = false;
  }
  bool isEmpty() const { return isEmpty_; }

 private:
  report::TextSink* out_;
  bool isEmpty_ = true;
};

void appendTree(const cfg::Function& function, const graph::DominatorTree& tree, Section& out) {
  std::vector<std::uint32_t> depths(function.blocks.size() + 1);
  for (const cfg::Node node : tree.preorder()) {
    if (const auto parent = tree.parent(node)) depths[node] = depths[*parent] + 1;
    const bool isBlock = node < function.blocks.size();
    out.addLine(depths[node], isBlock ? printable(function.nameOf(node)) : "(exit)");
  }
}

void appendDominators(CfgFacts& facts, Section& out) {
  const cfg::Function& function = facts.function();
  appendTree(function, facts.dominators(), out);
  std::vector<cfg::Node> unreachable;
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (!facts.dominators().contains(block)) unreachable.push_back(block);
  }
  if (!unreachable.empty()) out.addLine(0, "unreachable: " + joinBlockNames(function, unreachable));
}

void appendPostDominators(CfgFacts& facts, Section& out) {
  const graph::PostDominators& post = facts.postDominators();
  appendTree(facts.function(), post.tree(), out);
  if (post.tiedNodes().empty()) return;
  out.addLine(
      0, "endless loops count as ending at: " + joinBlockNames(facts.function(), post.tiedNodes()));
}

void appendSets(const cfg::Function& function, const graph::Digraph& sets, Section& out) {
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    if (sets.successors(block).empty()) continue;
    out.addLine(0, printable(function.nameOf(block)) + ": " +
                       joinBlockNames(function, sets.successors(block)));
  }
}

void appendLoops(CfgFacts& facts, Section& out) {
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
    out.addLine(depth, joinBlockNames(facts.function(), blocks));
  }
}

void appendLoopHeaders(CfgFacts& facts, Section& out) {
  const std::vector<cfg::Node> headers = facts.loopHeaders();
  if (!headers.empty()) out.addLine(0, joinBlockNames(facts.function(), headers));
}

void appendIrreducible(CfgFacts& facts, Section& out) {
  for (const graph::IrreducibleRegion& region : facts.irreducibleRegions()) {
    out.addLine(0, fmt::format("{} (entered at {})", joinBlockNames(facts.function(), region.nodes),
                               joinBlockNames(facts.function(), region.entries)));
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

void writePartAsText(CfgFacts& facts, CfgPart part, report::TextSink& sink) {
  Section out(titleOf(part), sink);
  switch (part) {
    case CfgPart::Idom: appendDominators(facts, out); break;
    case CfgPart::Ipdom: appendPostDominators(facts, out); break;
    case CfgPart::Frontier:
    case CfgPart::ControlDependence: appendSets(facts.function(), facts.relation(part), out); break;
    case CfgPart::LoopHeaders: appendLoopHeaders(facts, out); break;
    case CfgPart::Loops: appendLoops(facts, out); break;
    case CfgPart::Irreducible: appendIrreducible(facts, out); break;
  }
  if (out.isEmpty()) out.addLine(0, "(none)");
}

}  // namespace causalcheck::driver
