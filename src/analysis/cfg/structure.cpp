#include <fmt/format.h>

#include <algorithm>

#include "analysis/cfg/checks.h"
#include "analysis/cfg/witness.h"
#include "causalcheck/diag/rules/cfg.h"
#include "causalcheck/graph/flood.h"
#include "causalcheck/graph/loops.h"
#include "causalcheck/graph/post_dominators.h"
#include "causalcheck/support/text.h"

namespace causalcheck::cfg {
namespace {

Finding findingAt(const Function& function, const Rule& rule, Node block, std::string message) {
  return {.rule = &rule,
          .span = function.blocks[block].span,
          .subjects = {std::string(function.nameOf(block))},
          .message = std::move(message)};
}

std::vector<bool> blocksWhere(const Flow& flow, bool reachable) {
  std::vector<bool> marks(flow.function.blocks.size());
  for (Node block = 0; block < marks.size(); ++block) {
    marks[block] = flow.isReachable(block) == reachable;
  }
  return marks;
}

/// The unreachable blocks, each after those that lead to it from outside its own cycle.
std::vector<Node> unreachableInFlowOrder(const Flow& flow) {
  std::vector<Node> blocks;
  for (Node block = 0; block < flow.function.blocks.size(); ++block) {
    if (!flow.isReachable(block)) blocks.push_back(block);
  }
  if (blocks.empty()) return blocks;
  const graph::Components components = graph::strongComponents(flow.function.graph);
  std::ranges::stable_sort(blocks, std::greater{}, [&](Node at) { return components.of[at]; });
  return blocks;
}

}  // namespace

std::vector<Finding> findUnreachableBlocks(const Flow& flow) {
  const Function& function = flow.function;
  std::vector<bool> covered = blocksWhere(flow, true);
  std::vector<Finding> findings;
  for (const Node block : unreachableInFlowOrder(flow)) {
    const std::size_t count = graph::flood(function.graph, block, covered);
    if (count == 0) continue;
    Finding finding = findingAt(
        function, kCfgUnreachableBlock, block,
        fmt::format("no path leads from the entry `{}` to `{}`{}",
                    briefName(function, function.entry), briefName(function, block),
                    count > 1 ? " or to " + counted(count - 1, "block") + " after it" : ""));
    finding.count = count;
    Witness witness(function);
    witness.show(function.entry, Witness::Emphasis::Normal, "entry");
    witness.show(block, Witness::Emphasis::Fault, "unreachable");
    witness.showSome(function.graph.successors(block), Witness::Emphasis::Faint);
    findings.push_back(witness.attachTo(std::move(finding)));
  }
  std::ranges::reverse(findings);
  return findings;
}

std::vector<Finding> findIrreducibleLoops(const Flow& flow) {
  const Function& function = flow.function;
  Routes routes(function.graph);
  std::vector<Finding> findings;
  for (const auto& region : graph::findIrreducibleRegions(function.graph, flow.dominators)) {
    const std::span<const Node> firstEntries = std::span(region.entries).first(2);
    // Starting where the ways to the two entries part keeps the witness short.
    const Node start = *flow.dominators.parent(firstEntries[0]);
    Witness witness(function);
    for (const Node entry : firstEntries) {
      const Route route = routes.find(
          {&start, 1}, [&](Node at) { return at == entry; },
          [&](Node at) { return at != entry && std::ranges::binary_search(region.nodes, at); });
      witness.addRoute(entry == firstEntries[0] ? "one path" : "another path", route,
                       {{entry, "where it enters the cycle"}});
      witness.show(entry, Witness::Emphasis::Fault, "entry of the cycle");
    }
    for (const std::size_t from : {0, 1}) {
      const Route across = routes.find(
          firstEntries.subspan(from, 1), [&](Node at) { return at == firstEntries[1 - from]; },
          [&](Node at) { return !std::ranges::binary_search(region.nodes, at); });
      witness.showRoute(across, Witness::Emphasis::Involved);
    }
    findings.push_back(witness.attachTo(
        findingAt(function, kCfgIrreducibleLoop, region.entries.front(),
                  fmt::format("a cycle of {} blocks can be entered at {}", region.nodes.size(),
                              listBlocks(function, region.entries)))));
  }
  return findings;
}

std::vector<Finding> findBlocksWithoutExit(const Flow& flow) {
  const Function& function = flow.function;
  const graph::EndlessLoops endless = graph::findEndlessLoops(function.graph, flow.predecessors);
  if (endless.loops.empty()) return {};
  std::vector<bool> covered = blocksWhere(flow, false);
  for (Node block = 0; block < covered.size(); ++block) {
    if (endless.reachesExit[block]) covered[block] = true;
  }
  Routes routes(function.graph);
  std::vector<Finding> findings;
  for (const std::vector<Node>& loop : endless.loops) {
    if (!flow.isReachable(loop.front())) continue;
    const std::size_t count = graph::flood(flow.predecessors, loop.front(), covered);
    const std::size_t before = count - loop.size();
    Finding finding = findingAt(
        function, kCfgNoExit, loop.front(),
        fmt::format("no path leads to an exit from the loop of {}{}", listBlocks(function, loop),
                    before > 0 ? ", or from " + counted(before, "block") + " before it" : ""));
    finding.count = count;
    Witness witness(function);
    witness.addRoute("path", routes.find(function.entry, loop.front()),
                     {{loop.front(), "in a loop that no edge leaves"}});
    witness.showSome(loop, Witness::Emphasis::Fault);
    findings.push_back(witness.attachTo(std::move(finding)));
  }
  return findings;
}

}  // namespace causalcheck::cfg
