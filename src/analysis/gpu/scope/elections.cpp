#include "analysis/gpu/scope/elections.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/support/text.h"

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

bool negatesElection(const Condition& condition) {
  return condition.elects && (condition.kind == Condition::Kind::Not ||
                              std::ranges::any_of(condition.members, negatesElection));
}

/// A lane that sits out a wait or an arrival exposes its own bytes, which no other lane stands for.
bool electedLaneCanMissOut(const Design& design) {
  const auto runsLosers = [](const Statement& statement) {
    return statement.condition && statement.condition->elects &&
           (statement.elseBegin != statement.end || negatesElection(*statement.condition));
  };
  return std::ranges::any_of(design.statements, runsLosers) &&
         !std::ranges::all_of(design.statements, &Expression::isSameForWarp, &Statement::offset);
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
  if (electedLaneCanMissOut(design)) return kAllLanes;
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

std::uint32_t Elections::winnerOf(LaneMask lanes) {
  auto election = std::ranges::find(held_, lanes, &Election::lanes);
  if (election == held_.end()) {
    // Each earlier winner is one more lane that this one may have to differ from.
    LaneMask candidates = candidates_;
    for (const Election& earlier : held_) {
      if ((earlier.lanes & lanes) != 0) candidates |= candidates << 1U;
    }
    election = held_.insert(election, {lanes, (lanes & candidates) | laneBit(lowestLane(lanes))});
  }
  return lowestLane(election->untried);
}

bool Elections::advance() {
  while (!held_.empty() && std::has_single_bit(held_.back().untried)) held_.pop_back();
  if (held_.empty()) return false;
  held_.back().untried &= held_.back().untried - 1;
  return true;
}

std::string Elections::describe() const {
  if (held_.empty()) return {};
  if (held_.size() == 1 && held_.front().lanes == kAllLanes) {
    return fmt::format("if lane {} is elected", lowestLane(held_.front().untried));
  }
  std::vector<std::string> outcomes;
  outcomes.reserve(held_.size());
  for (const auto& [lanes, untried] : held_) {
    outcomes.push_back(fmt::format("mask {:#010x} elects lane {}", lanes, lowestLane(untried)));
  }
  return "if " + listed(outcomes);
}

}  // namespace causalcheck::gpu::scope
