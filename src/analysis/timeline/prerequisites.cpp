#include "analysis/timeline/passes.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::timeline {
namespace {

/// The happens-before graph, with one more node for each op: its queue has finished up to that op.
class HoldGraph {
 public:
  explicit HoldGraph(const Precedence& precedence) : precedence_(precedence) {
    for (Event event = 0; event < precedence.eventCount(); ++event) {
      for (const Event next : precedence.forward().successors(event))
        edges_.push_back({event, next});
    }
    for (const QueueId queue : precedence.timeline().queues.ids()) {
      const std::span<const OpId> ops = precedence.opsOn(queue);
      for (std::size_t at = 0; at < ops.size(); ++at) {
        edges_.push_back({precedence.eventOf(ops[at]), prefixUpTo(ops[at])});
        if (at > 0) edges_.push_back({prefixUpTo(ops[at - 1]), prefixUpTo(ops[at])});
      }
    }
  }

  /// Holds the claim's op back for each entry that the design reaches.
  void hold(const ResolvedClaim& resolved) {
    const Axes axes(precedence_.timeline(), resolved.basis);
    for (const causal::FrontierEntry entry : resolved.frontier) {
      const auto source = nodeOf(axes, entry);
      if (!source) continue;
      edges_.push_back({*source, precedence_.eventOf(resolved.claim->op)});
      holds_.emplace_back(resolved.claim, edges_.back());
    }
  }

  std::set<const Claim*> claimsOnCycles() const {
    const auto nodeCount =
        static_cast<std::uint32_t>(precedence_.eventCount() + precedence_.timeline().ops.size());
    const graph::Components components = graph::strongComponents(graph::Digraph(nodeCount, edges_));
    std::set<const Claim*> claims;
    for (const auto& [claim, edge] : holds_) {
      if (components.of[edge.from] == components.of[edge.to]) claims.insert(claim);
    }
    return claims;
  }

 private:
  graph::Node prefixUpTo(OpId op) const { return precedence_.eventCount() + op.index(); }

  std::optional<graph::Node> nodeOf(const Axes& axes, causal::FrontierEntry entry) const {
    if (const auto queue = axes.queueAt(entry.axis)) {
      const std::span<const OpId> ops = precedence_.opsOn(*queue);
      if (entry.epoch > ops.size()) return std::nullopt;
      return prefixUpTo(ops[entry.epoch - 1]);
    }
    if (const auto collective = axes.collectiveAt(entry.axis)) {
      const std::span<const Event> rounds = precedence_.roundsOf(*collective);
      if (entry.epoch > rounds.size()) return std::nullopt;
      return rounds[entry.epoch - 1];
    }
    const auto signal = precedence_.signalBehind(SemaphoreId(entry.axis.bits()), entry.epoch);
    return signal ? std::optional(precedence_.eventOf(*signal)) : std::nullopt;
  }

  const Precedence& precedence_;
  std::vector<graph::Edge> edges_;
  std::vector<std::pair<const Claim*, graph::Edge>> holds_;
};

}  // namespace

std::set<const Claim*> circularPrerequisites(const Precedence& precedence,
                                             std::span<const ResolvedClaim* const> claims) {
  if (claims.size() < 2) return {};
  HoldGraph graph(precedence);
  for (const ResolvedClaim* claim : claims) graph.hold(*claim);
  return graph.claimsOnCycles();
}

}  // namespace causalcheck::timeline
