#include "causalcheck/analysis/kernel/chain.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::kernel {
namespace {

/// The one rule that spans `first` and then `second`, if there is one.
std::optional<Reason> joined(Reason first, Reason second) {
  const auto spansControls = [](Reason reason) {
    return reason == Reason::ControlOrder || reason == Reason::StorePin;
  };
  if (first == Reason::ControlOrder && spansControls(second)) return second;
  if (second == Reason::ControlOrder && spansControls(first)) return first;
  const bool transitive = first == Reason::MemoryOrder || first == Reason::RangeOrder;
  return transitive && first == second ? std::optional(first) : std::nullopt;
}

}  // namespace

Chain chainAlong(const Precedence& precedence, const graph::Path& path) {
  Chain chain;
  for (const graph::EdgeIndex index : path.edges) {
    const graph::Edge edge = precedence.edges[index];
    const Reason reason = precedence.reasons[index];
    if (const auto both = chain.empty() ? std::nullopt : joined(chain.back().reason, reason)) {
      chain.back() = {chain.back().from, OpId(edge.to), *both};
    } else {
      chain.push_back({OpId(edge.from), OpId(edge.to), reason});
    }
  }
  return chain;
}

std::optional<Chain> chainBetween(const Kernel& kernel, const Precedence& precedence, OpId first,
                                  OpId second) {
  const auto firstInHeader = std::ranges::find(precedence.header, first);
  const auto secondInHeader = std::ranges::find(precedence.header, second);
  if (firstInHeader < secondInHeader) {
    const auto operands = kernel.operandsOf(second);
    const bool uses = std::ranges::find(operands, first) != operands.end();
    return Chain{{first, second, uses ? Reason::DefUse : Reason::Header}};
  }
  graph::PathFinder finder(graph::Digraph(kernel.ops.size(), precedence.edges));
  // A chain of values and accesses says more than a shorter one by way of some scope.
  const auto carriesData = [&](graph::Edge /*edge*/, graph::EdgeIndex index) {
    return precedence.reasons[index] == Reason::DefUse ||
           precedence.reasons[index] == Reason::MemoryOrder;
  };
  auto path = finder.shortestPath(first.index(), second.index(), carriesData);
  if (!path) path = finder.shortestPath(first.index(), second.index());
  return path ? std::optional(chainAlong(precedence, *path)) : std::nullopt;
}

std::string describe(const Kernel& kernel, const Link& link) {
  return fmt::format("{} precedes {} ({}: {})", mention(kernel, link.from),
                     mention(kernel, link.to), nameOf(link.reason), meaningOf(link.reason));
}

Picture pictureOf(const Kernel& kernel, const Chain& chain) {
  const bool isCycle = chain.front().from == chain.back().to;
  const auto emphasis = isCycle ? Picture::Emphasis::Fault : Picture::Emphasis::Involved;
  const auto nodeCount = static_cast<std::uint32_t>(chain.size() + (isCycle ? 0 : 1));
  Picture picture{.title = isCycle ? "precedence cycle" : "chain of dependences"};
  for (std::uint32_t step = 0; step < chain.size(); ++step) {
    picture.nodes.push_back({.label = codeOf(kernel, chain[step].from), .step = step});
    picture.edges.push_back({.from = step,
                             .to = (step + 1) % nodeCount,
                             .label = std::string(nameOf(chain[step].reason)),
                             .emphasis = emphasis,
                             .step = step});
  }
  if (!isCycle) picture.nodes.push_back({.label = codeOf(kernel, chain.back().to)});
  return picture;
}

}  // namespace causalcheck::kernel
