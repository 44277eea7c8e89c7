#include <algorithm>

#include "analysis/aie/engine/machine.h"

namespace causalcheck::aie::engine {

bool Machine::hasEnded(AgentId program) const {
  return instructionOf(program).kind == Instruction::Kind::End;
}

Wait Machine::waitToSend(std::span<const Target> targets, bool header, Span span) const {
  if (targets.empty()) return {.kind = Wait::Kind::Route, .span = span};
  const std::optional<QueueId> full = fullTarget(targets, header);
  return full ? Wait{Wait::Kind::Room, full->index(), 0, span} : Wait{};
}

Wait Machine::waitToUse(const LockStep& use) const {
  return canUse(use) ? Wait{} : Wait{Wait::Kind::Lock, use.lock.index(), use.amount, use.span};
}

Wait Machine::waitOfProgram(AgentId id) const {
  const Instruction& instruction = instructionOf(id);
  const Wait stopped{.kind = Wait::Kind::Stopped, .span = instruction.span};
  const bool isMoving = slot(id, ProgramSlots::kWordsLeft) != 0;
  switch (instruction.kind) {
    case Instruction::Kind::End: return {.kind = Wait::Kind::Idle, .span = instruction.span};
    case Instruction::Kind::Halt: return stopped;
    case Instruction::Kind::Lock: {
      const std::optional<LockStep> use = lockStepOf(instruction);
      return use ? waitToUse(*use) : stopped;
    }
    case Instruction::Kind::Get:
      if (!isMoving || lengthOf(QueueId(instruction.index)) != 0) return {};
      return {Wait::Kind::Words, instruction.index, 0, instruction.span};
    case Instruction::Kind::Put:
      if (!isMoving) return {};
      return waitToSend(network_.trees[TreeId(instruction.index)].targets, false, instruction.span);
    case Instruction::Kind::Start:
    case Instruction::Kind::Await: {
      const std::optional<AgentId> channel = channelOf(instruction);
      if (!channel) return stopped;
      const bool starts = instruction.kind == Instruction::Kind::Start;
      const bool isReady =
          starts ? slot(*channel, ChannelSlots::kQueued) != network_.agents[*channel].queueDepth
                 : slot(*channel, ChannelSlots::kTokensDelivered) != 0;
      if (isReady) return {};
      return {starts ? Wait::Kind::TaskQueue : Wait::Kind::Token, channel->index(), 0,
              instruction.span};
    }
    default: return {};
  }
}

Wait Machine::waitOfChannel(AgentId id) const {
  const Agent& agent = network_.agents[id];
  if (slot(id, ChannelSlots::kQueued) == 0) return {.kind = Wait::Kind::Idle, .span = agent.span};
  const Transfer* transfer = transferOf(id);
  const std::int64_t phase = slot(id, ChannelSlots::kPhase);
  if (phase == Phase::kAcquire && transfer->acquire) return waitToUse(*transfer->acquire);
  if (slot(id, ChannelSlots::kWordsLeft) == 0) return {};
  if (!transfer->tree) {
    if (lengthOf(*agent.input) != 0) return {};
    return {Wait::Kind::Words, agent.input->index(), 0, transfer->span};
  }
  Target readAhead;
  return waitToSend(targetsOf(agent, *transfer->tree, readAhead), phase == Phase::kHeader,
                    transfer->span);
}

Wait Machine::waitOfArbiter(AgentId id) const {
  const Agent& agent = network_.agents[id];
  const std::optional<TreeId> holder = holderOf(id);
  if (!holder) {
    std::vector<Choice> choices;
    addChoicesOf(id, choices);
    return {.kind = choices.empty() ? Wait::Kind::Idle : Wait::Kind::Ready, .span = agent.span};
  }
  const Leg& leg = network_.trees[*holder].legs[slot(id, ArbiterSlots::kLeg)];
  const bool canPull =
      slot(id, ArbiterSlots::kFeeding) != 0 && lengthOf(leg.port) != 0 && roomIn(*agent.input) > 0;
  if (canPull) return {};
  if (lengthOf(*agent.input) == 0) return {Wait::Kind::Words, leg.port.index(), 0, leg.span};
  return waitToSend(leg.targets, framesOf(*agent.input).front().header, leg.span);
}

Wait Machine::waitOf(AgentId id) const {
  const Agent& agent = network_.agents[id];
  if (agent.isProgram()) return waitOfProgram(id);
  if (agent.isChannel()) return waitOfChannel(id);
  if (agent.kind == Agent::Kind::Arbiter) return waitOfArbiter(id);
  const std::vector<Frame>& frames = framesOf(*agent.input);
  if (frames.empty()) return {Wait::Kind::Words, agent.input->index(), 0, agent.span};
  return waitToSend(network_.trees[frames.front().tree].targets, frames.front().header, agent.span);
}

void Machine::addChoicesOf(AgentId id, std::vector<Choice>& choices) const {
  const Agent& agent = network_.agents[id];
  if (agent.kind != Agent::Kind::Arbiter) {
    if (waitOf(id).kind == Wait::Kind::Ready) choices.push_back({id});
    return;
  }
  const std::size_t options = holderOf(id) ? 0 : agent.ports.size() + agent.tokenChannels.size();
  for (std::uint32_t option = 0; option != options; ++option) {
    if (isAsking(id, option)) choices.push_back({id, option});
  }
}

/// Whether a packet of `tree` may yet come to one of its legs.
bool Machine::maySendOn(TreeId id, std::uint32_t leg) const {
  const Tree& tree = network_.trees[id];
  const Agent& sender = network_.agents[tree.sender];
  const auto holdsHeader = [&](QueueId queue) {
    return std::ranges::any_of(
        framesOf(queue), [id](const Frame& frame) { return frame.tree == id && frame.header; });
  };
  if (mayRun(tree.sender)) return true;
  if (sender.readAhead && holdsHeader(*network_.agents[*sender.readAhead].input)) return true;
  for (std::optional<std::uint32_t> at = leg; at; at = tree.legs[*at].parent) {
    if (holdsHeader(tree.legs[*at].port)) return true;
    if (at != leg && holdsHeader(*network_.agents[tree.legs[*at].arbiter].input)) return true;
  }
  return false;
}

// A rival can win by asking first, so every requester that is not asking yet counts.
void Machine::addRequestersOf(AgentId id, std::vector<AgentId>& agents) const {
  const Agent& arbiter = network_.agents[id];
  for (const auto& [tree, leg] : arbiter.passages) {
    const QueueId port = network_.trees[tree].legs[leg].port;
    const std::optional<AgentId> reader = readerOf(port);
    if (reader != id && maySendOn(tree, leg)) {
      agents.push_back(reader ? *reader : *network_.queues[port].writer);
    }
  }
  for (const AgentId channel : arbiter.tokenChannels) {
    if (slot(channel, ChannelSlots::kTokensPending) == 0) agents.push_back(channel);
  }
}

void Machine::addRivalsOf(AgentId id, std::vector<AgentId>& agents) const {
  std::optional<LockStep> use;
  if (network_.agents[id].isChannel()) {
    const std::int64_t phase = slot(id, ChannelSlots::kPhase);
    if (phase == Phase::kAcquire) use = transferOf(id)->acquire;
    if (phase == Phase::kRelease) use = transferOf(id)->release;
  } else if (network_.agents[id].isProgram()) {
    const Instruction& instruction = instructionOf(id);
    const Instruction::Kind kind = instruction.kind;
    if (kind == Instruction::Kind::Lock || kind == Instruction::Kind::SetLock) {
      use = lockStepOf(instruction);
    } else if (kind == Instruction::Kind::Reset) {
      agents.emplace_back(instruction.index);
    } else if (kind == Instruction::Kind::Load || kind == Instruction::Kind::Store) {
      for (const User& other : network_.memories[instruction.index].users) {
        if (isRival(other, id, kind == Instruction::Kind::Store)) agents.push_back(other.agent);
      }
    }
  }
  if (!use) return;
  for (const User& other : network_.locks[use->lock].users) {
    if (isRival(other, id, *use)) agents.push_back(other.agent);
  }
}

void Machine::addInfluencesOn(AgentId id, std::vector<AgentId>& agents) const {
  const Agent& agent = network_.agents[id];
  const auto add = [&agents](std::optional<AgentId> other) {
    if (other) agents.push_back(*other);
  };
  if (mayBeReset(agent)) add(agent.resetter->agent);
  if (agent.kind == Agent::Kind::Arbiter && !holderOf(id)) return addRequestersOf(id, agents);
  const Wait wait = waitOf(id);
  switch (wait.kind) {
    case Wait::Kind::Ready: return addRivalsOf(id, agents);
    case Wait::Kind::Idle:
      if (agent.starter && mayStill(*agent.starter)) add(agent.starter->agent);
      return;
    case Wait::Kind::Lock: {
      const LockCell& cell = network_.locks[LockId(wait.subject)];
      // A wait for an exact value can also be ended by one that lowers it.
      for (const User& other : cell.users) {
        if (other.agent != id && (other.gives || cell.exact) && mayStill(other)) add(other.agent);
      }
      return;
    }
    case Wait::Kind::Words: return add(network_.queues[QueueId(wait.subject)].writer);
    case Wait::Kind::Room: return add(readerOf(QueueId(wait.subject)));
    case Wait::Kind::Token:
    case Wait::Kind::TaskQueue: {
      const AgentId channel(wait.subject);
      const bool isOnItsWay =
          wait.kind == Wait::Kind::Token && slot(channel, ChannelSlots::kTokensPending) != 0;
      return add(isOnItsWay ? network_.agents[channel].tokenArbiter : channel);
    }
    case Wait::Kind::Stopped:
    case Wait::Kind::Route: return;
  }
}

}  // namespace causalcheck::aie::engine
