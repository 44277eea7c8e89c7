#include "analysis/gpu/scope/elections.h"

#include <algorithm>

namespace causalcheck::gpu::scope {
namespace {

/// The lanes that differ from the one below.
LaneMask edgesOf(LaneMask lanes) { return lanes ^ (lanes << 1U); }

LaneMask firstThreeOfEachRun(LaneMask edges) { return edges | edges << 1U | edges << 2U; }

std::size_t electionsIn(const Condition& condition) {
  std::size_t count = condition.kind == Condition::Kind::Elect ? 1 : 0;
  for (const Condition& member : condition.members) count += electionsIn(member);
  return count;
}

/// Whether something under an election depends on the very lane: an address, or another election.
bool usesElectedLane(const Design& design) {
  std::uint32_t electedUntil = 0;
  for (std::uint32_t number = 0; number < design.statements.size(); ++number) {
    const Statement& statement = design.statements[number];
    const bool isUnderElection = number < electedUntil;
    if (isUnderElection && !statement.offset.isSameForWarp()) return true;
    if (!statement.condition || !statement.condition->elects) continue;
    if (isUnderElection || electionsIn(*statement.condition) > 1) return true;
    electedUntil = statement.end;
  }
  return false;
}

}  // namespace

LaneMask candidatesForSets(const Design& design) {
  if (!design.elects()) return laneBit(0);
  if (usesElectedLane(design)) return kAllLanes;
  const auto lastWarp = static_cast<std::uint32_t>(design.launch.threads % kLanesPerWarp);
  LaneMask edges = laneBit(0) | laneBit(lastWarp);
  std::vector<const Condition*> comparisons;
  for (const Statement& statement : design.statements) {
    if (statement.condition) statement.condition->collectComparisons(comparisons);
    edges |= edgesOf(statement.mask);
  }
  for (const Condition* comparison : comparisons) {
    for (const LaneMask lanes : comparison->threads.warps()) edges |= edgesOf(lanes);
  }
  return firstThreeOfEachRun(edges);
}

LaneMask candidatesForRuns(const Design& design, const ActiveSets& sets) {
  LaneMask candidates = candidatesForSets(design);
  if (!design.elects()) return candidates;
  for (std::uint32_t number = 0; number < design.statements.size(); ++number) {
    const Statement& statement = design.statements[number];
    if (statement.index.isSameForWarp() && statement.parity.isSameForWarp() &&
        (!statement.cta || statement.cta->isSameForWarp())) {
      continue;
    }
    if (sets.entering(number).dependsOnElection) return kAllLanes;
    const ThreadSet threads = sets.entering(number).threads();
    for (const LaneMask lanes : threads.warps()) candidates |= lanes;
  }
  return candidates;
}

}  // namespace causalcheck::gpu::scope
