#include "analysis/aie/engine/blockers.h"

#include <algorithm>

#include "analysis/aie/engine/runner.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::aie::engine {
namespace {

/// What holds up the foremost words of `tree` on their way to `queue`.
AgentId holdUpOf(const Machine& machine, TreeId id, QueueId queue) {
  const Network& network = machine.network();
  const Tree& tree = network.trees[id];
  const auto feeds = [queue](const Leg& leg) {
    return std::ranges::find(leg.targets, queue, &Target::queue) != leg.targets.end();
  };
  const auto last = std::ranges::find_if(tree.legs, feeds);
  std::optional<std::uint32_t> at;
  if (last != tree.legs.end()) at = last - tree.legs.begin();
  for (; at; at = tree.legs[*at].parent) {
    const Leg& leg = tree.legs[*at];
    if (machine.holderOf(leg.arbiter) == id) return leg.arbiter;
    const std::vector<Frame>& frames = machine.framesOf(leg.port);
    if (std::ranges::find(frames, id, &Frame::tree) != frames.end()) {
      return *machine.readerOf(leg.port);
    }
  }
  return network.agents[tree.sender].readAhead.value_or(tree.sender);
}

bool hasOnlyShortLoops(const Agent& core) {
  for (std::size_t at = 0; at != core.code.size(); ++at) {
    const Instruction& instruction = core.code[at];
    if (instruction.kind == Instruction::Kind::Jump && instruction.target <= at) return false;
    if (instruction.kind != Instruction::Kind::LoopEnter) continue;
    const auto trips =
        tripsOf(instruction.a.constant().value_or(0), instruction.b.constant().value_or(kEndless),
                instruction.c.constant().value_or(1));
    if (trips >= kEndlessTrips) return false;
  }
  return true;
}

/// Whether a core would end if all its waits were served.
bool wouldEnd(const Machine& stuck, AgentId core) {
  constexpr std::uint64_t kMostSteps = 4'000'000;
  if (hasOnlyShortLoops(stuck.network().agents[core])) return true;
  Machine machine = stuck;
  Periods periods;
  while (machine.steps - stuck.steps < kMostSteps && !machine.hasEnded(core)) {
    using Kind = Instruction::Kind;
    const Instruction& instruction = machine.instructionOf(core);
    const Kind kind = instruction.kind;
    if (kind == Kind::Halt) return false;
    if (kind == Kind::LoopNext && machine.state.slots[instruction.index] == kEndless) return false;
    if (kind == Kind::Lock || kind == Kind::Get || kind == Kind::Put) {
      machine.waive(core);
      continue;
    }
    if (!machine.fire({core})) return false;
    machine.woken.clear();
    if (&machine.instructionOf(core) > &instruction) continue;
    machine.steps += machine.state.slots.size() / kSlotsPerStep;
    if (periods.sample(machine, {})) return false;
  }
  return machine.hasEnded(core);
}

/// A receiver that waits for a packet which has been sent, and which the packet for another
/// receiver keeps from an arbiter for good.
std::optional<AgentId> findShutOut(const Machine& machine,
                                   const std::function<bool(AgentId)>& keepsMoving) {
  const Network& network = machine.network();
  for (const QueueId id : network.queues.ids()) {
    const std::optional<AgentId> reader = network.queues[id].reader;
    if (!reader || keepsMoving(*reader)) continue;
    const Wait wait = machine.waitOf(*reader);
    if (wait.kind != Wait::Kind::Words || wait.subject != id.index()) continue;
    for (const TreeId tree : network.queues[id].trees) {
      const AgentId obstacle = holdUpOf(machine, tree, id);
      if (!network.agents[obstacle].isContended() || keepsMoving(obstacle)) continue;
      const std::optional<TreeId> holder = machine.holderOf(obstacle);
      if (holder && std::ranges::count(network.trees[*holder].receivers, id) == 0) return reader;
    }
  }
  return std::nullopt;
}

std::optional<AgentId> findKnot(const Machine& machine,
                                const std::function<bool(AgentId)>& keepsMoving) {
  const Network& network = machine.network();
  std::vector<graph::Edge> edges;
  for (const AgentId agent : network.agents.ids()) {
    if (keepsMoving(agent)) continue;
    for (const AgentId blocker : blockersOf(machine, agent)) {
      edges.push_back({agent.index(), blocker.index()});
    }
  }
  const graph::Components parts = graph::strongComponents({network.agents.size(), edges});
  std::vector<bool> hasWayOut(parts.count);
  for (const graph::Edge edge : edges) {
    if (parts.of[edge.from] != parts.of[edge.to]) hasWayOut[parts.of[edge.from]] = true;
  }
  for (const graph::Edge edge : edges) {
    if (!hasWayOut[parts.of[edge.from]]) return AgentId(edge.from);
  }
  return std::nullopt;
}

}  // namespace

std::vector<AgentId> blockersOf(const Machine& machine, AgentId agent) {
  const Network& network = machine.network();
  const Wait wait = machine.waitOf(agent);
  std::vector<AgentId> blockers;
  if (wait.kind == Wait::Kind::Lock) {
    for (const User& user : network.locks[LockId(wait.subject)].users) {
      if (user.agent != agent && user.gives) blockers.push_back(user.agent);
    }
  } else if (wait.kind == Wait::Kind::Words && network.agents[agent].kind == Agent::Kind::Arbiter) {
    blockers.push_back(holdUpOf(machine, *machine.holderOf(agent), QueueId(wait.subject)));
  } else if (wait.kind == Wait::Kind::Words && !network.queues[QueueId(wait.subject)].frames) {
    for (const TreeId tree : network.queues[QueueId(wait.subject)].trees) {
      blockers.push_back(holdUpOf(machine, tree, QueueId(wait.subject)));
    }
  } else if (network.agents[agent].kind != Agent::Kind::Arbiter || machine.holderOf(agent)) {
    machine.addInfluencesOn(agent, blockers);
  }
  return blockers;
}

std::optional<AgentId> findStuck(const Machine& machine,
                                 const std::function<bool(AgentId)>& keepsMoving) {
  const Network& network = machine.network();
  if (network.host) return machine.hostHasEnded() ? std::nullopt : network.host;
  for (const AgentId id : network.agents.ids()) {
    const Agent& agent = network.agents[id];
    if (agent.isProgram() && !machine.hasEnded(id) && wouldEnd(machine, id)) return id;
  }
  const std::optional<AgentId> knotted = findKnot(machine, keepsMoving);
  return knotted ? knotted : findShutOut(machine, keepsMoving);
}

}  // namespace causalcheck::aie::engine
