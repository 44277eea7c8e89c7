#include <algorithm>
#include <map>

#include "analysis/aie/streams/hold_graph.h"
#include "analysis/aie/streams/parts.h"

namespace causalcheck::aie {
namespace dependency {
namespace {

/// Finds closed walks in a hold graph that one state of the hardware could show.
///
/// It searches two copies of the graph. A walk moves from the first to the second at a wait that
/// an arbiter behind its first wait does not order, and has to end in the second: packets that
/// one arbiter has put in line cannot all be behind each other.
class CycleSearch {
 public:
  CycleSearch(const HoldGraph& holds, const StreamList& streams)
      : holds_(holds),
        streams_(streams),
        components_(graph::strongComponents({holds.nodeCount(), holds.edges()})),
        finder_(layeredGraph()) {}

  std::vector<HoldCycle> run() {
    std::vector<HoldCycle> cycles;
    std::vector<bool> isReported(components_.count);
    for (const graph::EdgeIndex edge : cyclicEdges_) {
      const HoldGraph::Label* label = holds_.labelOf(edge);
      const std::uint32_t component = components_.of[holds_.edges()[edge].from];
      if (label == nullptr || label->kind == PacketWait::Kind::Drain || isReported[component]) {
        continue;
      }
      if (std::optional<HoldCycle> cycle = cycleFrom(edge)) {
        isReported[component] = true;
        cycles.push_back(std::move(*cycle));
      }
    }
    return cycles;
  }

 private:
  static constexpr int kSearchesPerEdge = 1024;
  /// Past this many steps in all, a walk is no longer checked for clashes.
  static constexpr std::uint64_t kStepBudget = 200'000'000;

  using Walk = std::vector<graph::EdgeIndex>;
  /// The arbiter is held by this tree and no other, or is not held by it.
  struct Condition {
    ArbiterPlace arbiter;
    TreeId holder;
    bool holds;
  };
  using Conditions = std::vector<Condition>;
  enum Crossing : std::uint8_t { InFirst, Across, InSecond, CrossingCount };

  graph::Digraph layeredGraph() {
    const graph::Node second = holds_.nodeCount();
    std::vector<graph::Edge> edges;
    for (graph::EdgeIndex index = 0; index < holds_.edges().size(); ++index) {
      const auto [from, to] = holds_.edges()[index];
      if (components_.of[from] != components_.of[to]) continue;
      cyclicEdges_.push_back(index);
      edges.insert(edges.end(), {{from, to}, {from, to + second}, {from + second, to + second}});
    }
    return {2 * static_cast<std::size_t>(second), edges};
  }

  /// The arbiter that a wait needs to be held, and by whom.
  std::optional<Condition> claimOf(graph::EdgeIndex edge) const {
    const HoldGraph::Label* label = holds_.labelOf(edge);
    if (label == nullptr || label->kind != PacketWait::Kind::Arbiter) return std::nullopt;
    return Condition{
        {label->hop->input.at, *label->hop->arbiter}, streams_.treeOf[label->holder], true};
  }

  bool meets(graph::EdgeIndex edge, const Conditions& conditions) const {
    const std::optional<Condition> claim = conditions.empty() ? std::nullopt : claimOf(edge);
    return !claim || std::ranges::all_of(conditions, [&claim](const Condition& condition) {
      return condition.arbiter != claim->arbiter ||
             (condition.holder == claim->holder) == condition.holds;
    });
  }

  bool escapes(graph::EdgeIndex edge, std::optional<ArbiterPlace> arbiter) const {
    const HoldGraph::Label* label = holds_.labelOf(edge);
    return label != nullptr && std::ranges::count(label->orderedBy, arbiter) == 0;
  }

  /// A real cycle escapes the order of every arbiter behind its first wait.
  std::optional<Walk> shortestWalk(graph::EdgeIndex first, const Conditions& conditions) {
    if (!meets(first, conditions)) return std::nullopt;
    const std::vector<ArbiterPlace>& arbiters = holds_.labelOf(first)->orderedBy;
    if (arbiters.empty() || steps_ >= kStepBudget) return walkEscaping({}, first, conditions);
    std::optional<Walk> walk;
    for (const ArbiterPlace& arbiter : arbiters) {
      const auto escapesIt = [&](graph::EdgeIndex edge) { return escapes(edge, arbiter); };
      if (walk && std::ranges::any_of(*walk, escapesIt)) continue;
      walk = walkEscaping(arbiter, first, conditions);
      if (!walk) break;
    }
    return walk;
  }

  std::optional<Walk> walkEscaping(std::optional<ArbiterPlace> arbiter, graph::EdgeIndex first,
                                   const Conditions& conditions) {
    const auto allows = [&](graph::Edge /*ends*/, graph::EdgeIndex layered) {
      ++steps_;
      const graph::EdgeIndex edge = cyclicEdges_[layered / CrossingCount];
      const graph::EdgeIndex crossing = layered % CrossingCount;
      return (crossing == InSecond || escapes(edge, arbiter) == (crossing == Across)) &&
             meets(edge, conditions);
    };
    const auto [from, to] = holds_.edges()[first];
    const graph::Node second = holds_.nodeCount();
    const std::optional<graph::Path> path =
        finder_.shortestPath(arbiter ? to : to + second, from + second, allows);
    if (!path) return std::nullopt;
    Walk walk{first};
    for (const graph::EdgeIndex layered : path->edges) {
      walk.push_back(cyclicEdges_[layered / CrossingCount]);
    }
    return walk;
  }

  /// The earlier claim on the first arbiter that has two holders in the walk.
  std::optional<Condition> clashIn(const Walk& walk) const {
    std::map<ArbiterPlace, TreeId> holders;
    for (const graph::EdgeIndex edge : walk) {
      const std::optional<Condition> claim = claimOf(edge);
      if (!claim) continue;
      const TreeId earlier = holders.try_emplace(claim->arbiter, claim->holder).first->second;
      if (earlier != claim->holder) return Condition{claim->arbiter, earlier, true};
    }
    return std::nullopt;
  }

  std::optional<HoldCycle> cycleFrom(graph::EdgeIndex first) {
    std::optional<Walk> firstFound;
    std::vector<Conditions> pending(1);
    for (int searches = 0; !pending.empty(); ++searches) {
      if (firstFound && (searches == kSearchesPerEdge || steps_ >= kStepBudget)) {
        return cycleOf(*firstFound, true);
      }
      Conditions conditions = std::move(pending.back());
      pending.pop_back();
      const bool isChecked = steps_ < kStepBudget;
      const std::optional<Walk> walk = shortestWalk(first, conditions);
      if (!walk) continue;
      const std::optional<Condition> clash = clashIn(*walk);
      if (!clash) return cycleOf(*walk, !isChecked);
      if (!firstFound) firstFound = walk;
      conditions.push_back({clash->arbiter, clash->holder, false});
      pending.push_back(conditions);
      conditions.back().holds = true;
      pending.push_back(std::move(conditions));
    }
    return std::nullopt;
  }

  HoldCycle cycleOf(const Walk& walk, bool unchecked) const {
    HoldCycle cycle{.unchecked = unchecked};
    for (const graph::EdgeIndex edge : walk) {
      const HoldGraph::Label* label = holds_.labelOf(edge);
      if (label == nullptr) continue;
      cycle.waits.push_back({label->kind, label->waiter, label->sharer, label->holder,
                             label->hop != nullptr ? *label->hop : Hop(),
                             label->hop != nullptr ? *label->holderHop : Hop(), label->forced});
    }
    return cycle;
  }

  const HoldGraph& holds_;
  const StreamList& streams_;
  graph::Components components_;
  std::vector<graph::EdgeIndex> cyclicEdges_;
  graph::PathFinder finder_;
  std::uint64_t steps_ = 0;
};

}  // namespace
}  // namespace dependency

std::vector<HoldCycle> StreamAnalysis::holdCycles(HoldCycleSwitches switches) const {
  const dependency::HoldGraph holds(parts_->streams, parts_->volumes, parts_->blocking, switches);
  if (holds.edges().empty()) return {};
  return dependency::CycleSearch(holds, parts_->streams).run();
}

}  // namespace causalcheck::aie
