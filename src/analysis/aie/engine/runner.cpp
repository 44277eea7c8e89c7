#include "analysis/aie/engine/runner.h"

#include <limits>

namespace causalcheck::aie::engine {
namespace {

constexpr std::uint64_t kNever = std::numeric_limits<std::uint64_t>::max();
/// How long the array is followed once the host has ended.
constexpr std::uint64_t kStepsAfterHost = 2'000'000;
constexpr std::uint64_t kStepsBeforeSampling = 64;

}  // namespace

Runner::Runner(Machine& machine, std::uint64_t stepBudget)
    : machine_(machine),
      stepBudget_(stepBudget),
      places_(machine.network().agents.size()),
      movedAt_(machine.network().agents.size()),
      spinningSince_(kNever) {
  wakeAll();
}

void Runner::wakeAll() {
  for (const AgentId agent : places_.ids()) machine_.woken.push_back(agent);
}

bool Runner::fire(Choice choice) {
  // Those that were spinning can go on.
  if (spinningSince_ != kNever) wakeAll();
  if (!machine_.fire(choice)) return false;
  movedAt_[choice.agent] = machine_.steps;
  return true;
}

std::vector<Choice> Runner::choices() const {
  std::vector<Choice> enabled;
  // Looking costs about as much as stepping, and counts against the budget too.
  machine_.steps += machine_.network().choosers.size();
  for (const AgentId agent : machine_.network().choosers) {
    if (!spins(agent)) machine_.addChoicesOf(agent, enabled);
  }
  return enabled;
}

Runner::Rest Runner::runToEnd() {
  for (;;) {
    const Rest rest = settle();
    const std::vector<Choice> enabled = choices();
    if (rest != Rest::Quiet || enabled.empty() || !fire(enabled.front())) return rest;
  }
}

void Runner::collectWoken() {
  for (const AgentId agent : machine_.woken) {
    if (places_[agent] != Place::Asleep) continue;
    places_[agent] = Place::Pending;
    pending_.push_back(agent);
  }
  machine_.woken.clear();
}

bool Runner::runRound() {
  collectWoken();
  while (!pending_.empty()) {
    if (machine_.steps > stepBudget_) return false;
    machine_.streamsThrough = machine_.steps >= shortcutsFrom;
    const AgentId agent = pending_.back();
    pending_.pop_back();
    const std::uint64_t before = machine_.steps;
    Machine::Progress progress = Machine::Progress::Moved;
    while (progress == Machine::Progress::Moved) progress = machine_.step(agent);
    if (machine_.steps != before) movedAt_[agent] = machine_.steps;
    collectWoken();
    places_[agent] = progress == Machine::Progress::Lapped ? Place::Lapped : Place::Asleep;
    if (progress == Machine::Progress::Lapped) lapped_.push_back(agent);
  }
  return true;
}

void Runner::dropWork() {
  for (std::vector<AgentId>* agents : {&pending_, &lapped_}) {
    for (const AgentId agent : *agents) places_[agent] = Place::Asleep;
    agents->clear();
  }
}

Runner::Rest Runner::settle() {
  periods_.clear();
  spinningSince_ = kNever;
  const std::uint64_t interval = machine_.state.slots.size() / kSlotsPerStep;
  std::uint64_t nextSample = machine_.steps + kStepsBeforeSampling + interval;
  std::uint64_t lastStep = kNever;
  const auto rest = [this](Rest reason) {
    dropWork();
    return reason;
  };
  for (;;) {
    const bool isWithinBudget = runRound();
    if (machine_.stop && machine_.stop->kind != Stop::Kind::UnknownValue)
      return rest(Rest::Stopped);
    if (!isWithinBudget) return rest(Rest::OutOfSteps);
    if (lapped_.empty()) return Rest::Quiet;
    if (machine_.steps >= nextSample && machine_.steps >= shortcutsFrom) {
      nextSample = machine_.steps + interval;
      if (const std::optional<std::uint64_t> since = periods_.sample(machine_, periodOptions)) {
        spinningSince_ = *since;
        return rest(Rest::Spinning);
      }
      if (machine_.steps > lastStep) return rest(Rest::Abandoned);
      if (lastStep == kNever && machine_.hostHasEnded())
        lastStep = machine_.steps + kStepsAfterHost;
    }
    for (const AgentId agent : lapped_) places_[agent] = Place::Pending;
    pending_.swap(lapped_);
  }
}

}  // namespace causalcheck::aie::engine
