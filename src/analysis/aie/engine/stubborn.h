#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/aie/engine/machine.h"

namespace causalcheck::aie::engine {

/// Picks the choices that the search has to branch on.
///
/// Close a set of agents under `Machine::addInfluencesOn`. A member can then be unblocked, or gain
/// or lose a choice, only by a step of another member, so steps outside the set neither enable nor
/// disable its choices, and commute with them. Every complete run thus contains one of those
/// choices, and the first of them can be moved to the front: branching on them alone keeps every
/// end state.
class StubbornSets {
 public:
  explicit StubbornSets(Machine& machine);

  /// `enabled` holds all choices, grouped by agent, of a state without forced steps.
  std::vector<Choice> select(std::span<const Choice> enabled);

 private:
  /// The number of choices in the closure of `start`, or `limit` if that is no more.
  std::size_t close(AgentId start, std::size_t limit);

  Machine& machine_;
  /// The connected part of each agent, with the host left out.
  std::vector<std::uint32_t> parts_;
  IdVector<AgentId, std::uint32_t> choiceCounts_;
  /// Members carry the number of the closure.
  IdVector<AgentId, std::uint64_t> marks_;
  std::uint64_t closures_ = 0;
  std::vector<AgentId> pending_;
};

}  // namespace causalcheck::aie::engine
