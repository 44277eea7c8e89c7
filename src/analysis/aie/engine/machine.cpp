#include "analysis/aie/engine/machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

int capacityFor(Queue::Kind kind, const Slack& slack) {
  switch (kind) {
    case Queue::Kind::Receiver: return slack.receiver;
    case Queue::Kind::OtherReceiver: return slack.otherReceiver;
    case Queue::Kind::Stage: return slack.stage;
    case Queue::Kind::Port: return slack.port;
    case Queue::Kind::ReadAhead: return slack.readAhead;
    case Queue::Kind::Cascade: break;
  }
  return slack.cascade;
}

}  // namespace

Machine::Machine(const Network& network, const Slack& slack, std::int64_t dispatches)
    : state{network.initialSlots, std::vector<std::vector<Frame>>(network.framedQueues)},
      grantsAtOnce(network.agents.size()),
      loadedAt(network.initialSlots.size()),
      network_(network),
      isAie1_(network.design->device->architecture == Architecture::Aie1) {
  for (const Queue& queue : network.queues) capacities_.add(capacityFor(queue.kind, slack));
  for (const AgentId id : network.agents.ids()) {
    const Agent& agent = network.agents[id];
    // Nobody can compete for an arbiter with one possible requester.
    grantsAtOnce[id] = !agent.isContended();
    if (agent.kind == Agent::Kind::Host) field(agent, ProgramSlots::kDispatchesLeft) = dispatches;
    for (const std::uint32_t task : agent.staticTasks) {
      const auto place = static_cast<Slot>(field(agent, ChannelSlots::kQueued)++);
      field(agent, ChannelSlots::kTasks + place) = tasks_.evaluate(network, task, state);
    }
  }
}

Machine::Progress Machine::step(AgentId id) {
  const Agent& agent = network_.agents[id];
  // A reset can come between any two steps.
  if (agent.resetter && !isChosen_ && mayBeReset(agent)) return Progress::Blocked;
  Progress progress = Progress::Blocked;
  switch (agent.kind) {
    case Agent::Kind::Core:
    case Agent::Kind::Host: progress = stepProgram(id, agent); break;
    case Agent::Kind::Sender:
    case Agent::Kind::Receiver: progress = stepChannel(id, agent); break;
    case Agent::Kind::ReadAhead: progress = stepReadAhead(agent); break;
    case Agent::Kind::Arbiter: progress = stepArbiter(id, agent); break;
  }
  if (progress != Progress::Blocked) ++steps;
  return progress;
}

bool Machine::fire(Choice choice) {
  const Agent& agent = network_.agents[choice.agent];
  woken.push_back(choice.agent);
  if (agent.kind == Agent::Kind::Arbiter) {
    if (holderOf(choice.agent) || !isAsking(choice.agent, choice.option)) return false;
    grant(choice.agent, agent, choice.option);
    ++steps;
    return true;
  }
  isChosen_ = true;
  const Progress progress = step(choice.agent);
  isChosen_ = false;
  return progress != Progress::Blocked;
}

Machine::Progress Machine::halt(Stop reason) {
  if (!stop || stop->kind < reason.kind) stop = std::move(reason);
  return Progress::Blocked;
}

Machine::Progress Machine::haltOnUnknown(AgentId agent, Span span, std::string_view what) {
  const Agent& described = network_.agents[agent];
  std::vector<std::string> options;
  options.reserve(described.openParameters.size());
  for (const std::string& name : described.openParameters) {
    options.push_back(fmt::format("--param {}=VALUE", name));
  }
  const std::string cause = options.empty() ? "it depends on data" : "give " + listed(options);
  return halt({.kind = Stop::Kind::UnknownValue,
               .span = span,
               .message = fmt::format("{} is not known to {}; {}", what, described.name, cause),
               .agent = agent});
}

bool Machine::mayRun(AgentId channel) const {
  const Agent& agent = network_.agents[channel];
  return slot(channel, ChannelSlots::kQueued) != 0 || (agent.starter && mayStill(*agent.starter));
}

bool Machine::mayStill(const User& user) const {
  const Agent& agent = network_.agents[user.agent];
  if (agent.isChannel()) return mayRun(user.agent);
  return slot(user.agent, ProgramSlots::kInstruction) <= user.lastInstruction ||
         slot(user.agent, ProgramSlots::kDispatchesLeft) > 1 || mayBeReset(agent);
}

bool Machine::isRival(const User& other, AgentId agent, const LockStep& use) const {
  if (other.agent == agent) return false;
  const LockCell::Mode mode = network_.locks[use.lock].mode;
  const bool conflicts =
      mode == LockCell::Mode::Ordered ||
      (mode == LockCell::Mode::Counting && other.takes && use.action != LockAction::Release);
  return conflicts && mayStill(other);
}

bool Machine::isRival(const User& other, AgentId agent, bool stores) const {
  return other.agent != agent && (stores || other.gives) && mayStill(other);
}

std::int64_t Machine::lockValue(LockId lock) const {
  const std::int64_t value = state.slots[network_.locks[lock].value];
  return isAie1_ ? value % 2 : value;
}

bool Machine::canUse(const LockStep& use) const {
  const LockCell& cell = network_.locks[use.lock];
  if (use.action == LockAction::Release || cell.mode == LockCell::Mode::Ignored) return true;
  // A held AIE1 lock has a value above 1.
  const std::int64_t value = state.slots[cell.value];
  return use.action == LockAction::Acquire ? value == use.amount : value >= use.amount;
}

bool Machine::useLock(AgentId agent, const LockStep& use, bool overwrites) {
  const LockCell& cell = network_.locks[use.lock];
  if (cell.mode == LockCell::Mode::Ignored) return true;
  if (!canUse(use)) return false;
  for (const User& other : cell.users) {
    if (!isChosen_ && isRival(other, agent, use)) return false;
  }
  std::int64_t& value = state.slots[cell.value];
  const std::int64_t holder = std::int64_t{agent.index()} + 1;
  Event::Kind kind = Event::Kind::Release;
  if (use.action != LockAction::Release) {
    kind = Event::Kind::Acquire;
    if (isAie1_) value += 2 * holder;
    if (use.action == LockAction::AcquireAtLeast) value -= use.amount;
  } else if (overwrites) {
    kind = Event::Kind::SetLock;
    value = use.amount;
  } else if (isAie1_) {
    if (cell.mode == LockCell::Mode::TakenInTurns && cell.users.size() > 1 && value / 2 != holder) {
      halt({.kind = Stop::Kind::StrayRelease, .span = use.span, .agent = agent});
      return false;
    }
    value = use.amount % 2;
  } else if (use.amount > kLargestLockValue - value) {
    const Design& design = *network_.design;
    halt({Stop::Kind::LockOverflow, use.span,
          fmt::format("{} raises {} from {} by {}, past the largest value of {}",
                      network_.agents[agent].name, describe(design, use.lock), value, use.amount,
                      kLargestLockValue),
          design.locks[use.lock].name, agent});
    return false;
  } else {
    value += use.amount;
  }
  if (kind != Event::Kind::Acquire) {
    for (const User& other : cell.users) {
      if (other.takes) woken.push_back(other.agent);
    }
  }
  tell({kind, agent, use.lock.index(), use.amount, use.span});
  return true;
}

void Machine::reset(AgentId id) {
  const Agent& agent = network_.agents[id];
  woken.push_back(id);
  const Slot end =
      agent.isProgram() ? Slot{ProgramSlots::kCount} : ChannelSlots::kTasks + agent.queueDepth;
  for (Slot at = 0; at != end; ++at) {
    const bool isToken = at == ChannelSlots::kTokensPending || at == ChannelSlots::kTokensDelivered;
    if (agent.isProgram() || !isToken) loadCounter(agent.slots + at, 0);
  }
}

}  // namespace causalcheck::aie::engine
