#include "analysis/cfg/divergence.h"

#include <algorithm>

namespace causalcheck::cfg {
namespace {

const PhiInput& inputFrom(const Phi& phi, Node from) {
  return *std::ranges::lower_bound(phi.inputs, from, {}, &PhiInput::from);
}

/// Whether the phi can pass on more than one value. An input that is the phi itself adds none.
bool hasChoice(const Flow& flow, const Phi& phi) {
  const PhiInput* first = nullptr;
  for (const PhiInput& input : phi.inputs) {
    if (!flow.isReachable(input.from) || input.value == phi.value) continue;
    if (first == nullptr) first = &input;
    if (!input.hasSameValue(*first)) return true;
  }
  return false;
}

}  // namespace

Divergence::Divergence(const Flow& flow, const graph::Reconvergence& reconvergence)
    : flow_(flow),
      reconvergence_(reconvergence),
      valueCount_(static_cast<Item>(flow.function.values.size())),
      codeIndex_(reconvergence.extended().nodeCount(), graph::kNoNode),
      causes_(valueCount_ + 2 * flow.function.code.size()),
      firstRegion_(codeIndex_.size(), kNoRegion),
      widestRegion_(firstRegion_) {
  std::vector<graph::Edge> edges;
  for (std::uint32_t index = 0; index < flow.function.code.size(); ++index) {
    const Code& code = flow.function.code[index];
    codeIndex_[code.block] = index;
    if (flow.isReachable(code.block)) collectLinks(code, edges);
  }
  links_ = graph::Digraph(causes_.size(), edges);
  while (!stated_.empty() || !guessed_.empty()) {
    std::deque<Spread>& queue = stated_.empty() ? guessed_ : stated_;
    const Spread spread = queue.front();
    queue.pop_front();
    settle(spread);
  }
}

const Code* Divergence::codeOf(Node node) const {
  return codeIndex_[node] == graph::kNoNode ? nullptr : &flow_.function.code[codeIndex_[node]];
}

void Divergence::collectLinks(const Code& code, std::vector<graph::Edge>& edges) {
  const Item branch = branchItem(code.block);
  const Item blockUses = branch + 1;
  const auto add = [&](Item from, Item to, Link link, Span span) {
    edges.push_back({from, to});
    spreads_.push_back({to, {link, from, code.block, span}});
  };
  const auto addOperands = [&](const std::vector<Use>& uses, Item to, Span span) {
    for (const Use& use : uses) add(use.value.index(), to, Link::Operand, span);
  };
  const auto addSources = [&](Item item, bool isMarked,
                              const std::optional<std::vector<Use>>& operands, Span span) {
    if (isMarked) {
      offer({item, {Link::Marked, item, code.block, span}});
    } else if (operands) {
      addOperands(*operands, item, span);
    } else {
      add(blockUses, item, Link::BlockUses, span);
    }
  };
  for (const Phi& phi : code.phis) {
    for (const PhiInput& input : phi.inputs) {
      if (!input.value || !flow_.isReachable(input.from)) continue;
      add(input.value->index(), phi.value.index(), Link::Operand, phi.span);
    }
  }
  for (const Definition& definition : code.definitions) {
    addSources(definition.value.index(), definition.threadDependent, definition.operands,
               definition.span);
  }
  addOperands(code.uses, blockUses, {});
  addSources(branch, code.branch.threadDependent, code.branch.conditions, code.branch.span);
  if (code.branch.isDescribed()) return;
  // A condition is usually computed in the block that tests it, where nobody lists it as a use.
  for (const Phi& phi : code.phis)
    add(phi.value.index(), branch, Link::BlockValue, code.branch.span);
  for (const Definition& definition : code.definitions) {
    add(definition.value.index(), branch, Link::BlockValue, code.branch.span);
  }
}

void Divergence::offer(const Spread& spread) {
  if (causes_[spread.to]) return;
  const Cause& cause = spread.cause;
  const bool isGuess = cause.link == Link::BlockUses || cause.link == Link::BlockValue ||
                       cause.link == Link::Repeated;
  const bool restsOnGuess =
      isGuess || (cause.link != Link::Marked && causeOf(cause.from).restsOnGuess);
  (restsOnGuess ? guessed_ : stated_).emplace_back(spread).cause.restsOnGuess = restsOnGuess;
}

void Divergence::settle(const Spread& spread) {
  if (causes_[spread.to]) return;
  causes_[spread.to] = spread.cause;
  for (const graph::EdgeIndex link : links_.edgesFrom(spread.to)) offer(spreads_[link]);
  const bool isBranch = !valueOf(spread.to) && !isBlockUses(spread.to);
  // The region of a branch inside another region adds nothing to that.
  if (isBranch && regionOf(spread.cause.block) == nullptr) walkRegion(spread.cause.block);
}

void Divergence::walkRegion(Node branch) {
  const graph::Digraph& graph = reconvergence_.extended();
  const Node meeting = *reconvergence_.tree().parent(branch);
  const auto self = static_cast<std::uint32_t>(regions_.size());
  std::vector<Node> lastBlocks;
  std::vector<graph::Edge> pending;
  for (const Node next : graph.successors(branch)) pending.push_back({branch, next});
  while (!pending.empty()) {
    const auto [from, node] = pending.back();
    pending.pop_back();
    if (node == meeting) {
      lastBlocks.push_back(from);
    } else if (widestRegion_[node] == kNoRegion) {
      firstRegion_[node] = widestRegion_[node] = self;
      markInside(node, branch);
      for (const Node next : graph.successors(node)) pending.push_back({node, next});
    } else if (widestRegion_[node] != self) {
      // Both meeting points post-dominate `node`, so one of them post-dominates the other.
      const Region& earlier = regions_[widestRegion_[node]];
      if (!reconvergence_.tree().dominates(meeting, earlier.meeting)) continue;
      widestRegion_[node] = self;
      pending.push_back({earlier.lastBlock, earlier.meeting});
    }
  }
  // Without a last block, the meeting point is the virtual exit or lies in a wider region.
  regions_.push_back({branch, meeting, lastBlocks.empty() ? branch : lastBlocks.front()});
  markMerges(regions_.back(), lastBlocks);
}

void Divergence::markInside(Node node, Node branch) {
  const Code* code = codeOf(node);
  if (code == nullptr) return;
  for (const Phi& phi : code->phis) {
    if (!hasChoice(flow_, phi)) continue;
    offer({phi.value.index(), {Link::Carried, branchItem(branch), node, phi.span}});
  }
  for (const Definition& definition : code->definitions) {
    offer({definition.value.index(), {Link::Repeated, branchItem(branch), node, definition.span}});
  }
}

void Divergence::markMerges(const Region& region, const std::vector<Node>& lastBlocks) {
  const std::optional<Node> block = reconvergence_.original(region.meeting);
  const Code* code = block ? codeOf(*block) : nullptr;
  // In a wider region, every phi with a choice is marked already.
  if (code == nullptr || regionOf(region.meeting) != nullptr) return;
  for (const Phi& phi : code->phis) {
    const auto differs = [&](Node from) {
      return !inputFrom(phi, from).hasSameValue(inputFrom(phi, region.lastBlock));
    };
    if (std::ranges::any_of(lastBlocks, differs)) {
      offer({phi.value.index(), {Link::Merge, branchItem(region.branch), *block, phi.span}});
    }
  }
}

}  // namespace causalcheck::cfg
