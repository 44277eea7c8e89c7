#include "analysis/aie/witness/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/witness/names.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

constexpr std::uint64_t kPlainSteps = 1'000'000;
constexpr std::size_t kMostSteps = 14;

}  // namespace

Replay::Replay(const Network& network, const SearchOptions& options, const SearchResult& result)
    : machine_(network, options.slack, options.dispatches) {
  Runner runner(machine_, options.budget.steps + kPlainSteps);
  runner.shortcutsFrom = kPlainSteps;
  runner.periodOptions.tallies = &tallies_;
  machine_.observer = this;
  for (const AgentId arbiter : result.trail.freeFlowing) machine_.grantsAtOnce[arbiter] = true;
  Runner::Rest rest = runner.settle();
  for (std::size_t at = 0; at != result.trail.choices.size(); ++at) {
    if (at == result.deciding) stage_ = Stage::Deciding;
    if (!runner.fire(result.trail.choices[at])) return;
    if (at == result.deciding) stage_ = Stage::After;
    rest = runner.settle();
  }
  machine_.observer = nullptr;
  if (result.verdict == SearchResult::Verdict::Fault) {
    isConfirmed_ = machine_.stop && machine_.stop->isFault();
    return;
  }
  const bool hasEnded = network.agents[result.stuck].isProgram() && machine_.hasEnded(result.stuck);
  isConfirmed_ = !machine_.stop && rest != Runner::Rest::OutOfSteps && !hasEnded &&
                 machine_.waitOf(result.stuck).kind != Wait::Kind::Ready;
}

void Replay::see(const Event& seen) {
  using Kind = Event::Kind;
  Event event = seen;
  switch (event.kind) {
    case Kind::Start:
      event.subject = machine_.tasks()[event.subject].source->channel.index();
      break;
    case Kind::Send:
    case Kind::Take: {
      const Agent& agent = machine_.network().agents[event.agent];
      const Transfer* transfer = agent.isChannel() ? machine_.transferOf(event.agent) : nullptr;
      event.span = transfer != nullptr ? transfer->span : machine_.instructionOf(event.agent).span;
      break;
    }
    case Kind::EndTask:
      event.amount = machine_.tasks()[event.subject].issuesToken ? 1 : 0;
      event.subject = 0;
      break;
    case Kind::Acquire:
    case Kind::Release:
      if (event.amount == 0 && !machine_.isAie1()) return;
      break;
    case Kind::SetLock:
    case Kind::Await:
    case Kind::Reset:
    case Kind::Grant:
    case Kind::PassToken:
    case Kind::EndDispatch: break;
    default: return;
  }
  const auto [entry, isNew] =
      foldOf_.try_emplace({event.agent, event.kind, event.subject, stage_}, folds_.size());
  if (isNew) {
    folds_.push_back({event, stage_});
    tallies_.resize(2 * folds_.size());
  }
  ++tallies_[2 * entry->second];
  std::int64_t& amount = tallies_[2 * entry->second + 1];
  amount += std::min(event.amount, kEndless / 2 - amount);
}

std::int64_t Replay::sum(AgentId agent, Event::Kind kind, std::optional<std::uint32_t> subject,
                         std::size_t tally) const {
  std::int64_t total = 0;
  for (std::size_t fold = 0; fold != folds_.size(); ++fold) {
    const Event& event = folds_[fold].event;
    if (event.agent != agent || event.kind != kind ||
        subject.value_or(event.subject) != event.subject)
      continue;
    total += std::min(tallies_[2 * fold + tally], kEndless / 2 - total);
  }
  return total;
}

std::string Replay::describeFold(std::size_t fold) const {
  using Kind = Event::Kind;
  const Network& network = machine_.network();
  const Event& event = folds_[fold].event;
  const std::int64_t count = tallies_[2 * fold];
  const std::int64_t amount = tallies_[2 * fold + 1];
  const std::string times = count > 1 ? fmt::format(" ({} times)", count) : "";
  const auto other = [&] { return shortNameOf(network.agents[AgentId(event.subject)]); };
  const auto ofLock = [&] {
    const bool adds = !machine_.isAie1() && count > 1 && amount != count * event.amount;
    return lockAmountOf(*network.design, LockId(event.subject), adds ? amount : event.amount) +
           (adds ? fmt::format(" in {} steps", count) : times);
  };
  switch (event.kind) {
    case Kind::Acquire: return "acquires " + ofLock();
    case Kind::Release: return "releases " + ofLock();
    case Kind::SetLock:
      return fmt::format("sets {} to {}{}", describe(*network.design, LockId(event.subject)),
                         event.amount, times);
    case Kind::Start: return fmt::format("starts {} on {}", counted(count, "transfer"), other());
    case Kind::Await: return fmt::format("gets {} from {}", counted(count, "token"), other());
    case Kind::Reset: return fmt::format("resets {}{}", other(), times);
    case Kind::Send: return "sends " + counted(amount, "word");
    case Kind::Take: return "takes " + counted(amount, "word");
    case Kind::Grant:
      return fmt::format("is granted to {}{}", packetNameOf(network, *event.tree), times);
    case Kind::PassToken: return fmt::format("passes {} of {}", counted(count, "token"), other());
    default: return "ends a dispatch" + times;
  }
}

std::vector<Step> Replay::stepsOf(const std::vector<AgentId>& agents) const {
  const Network& network = machine_.network();
  const auto isInvolved = [&](AgentId agent) {
    return std::ranges::find(agents, agent) != agents.end();
  };
  // The steps of the highest rank are the first to be left out.
  std::vector<std::pair<int, std::size_t>> ranked;
  for (std::size_t fold = 0; fold != folds_.size(); ++fold) {
    const Event& event = folds_[fold].event;
    const Agent& agent = network.agents[event.agent];
    const bool usesLock = event.kind == Event::Kind::Acquire || event.kind == Event::Kind::Release;
    const bool namesChannel = event.kind == Event::Kind::Start || event.kind == Event::Kind::Await;
    if (folds_[fold].stage == Stage::Deciding) {
      ranked.emplace_back(-3, fold);
      continue;
    }
    const bool isRoutine = event.kind == Event::Kind::EndTask || (usesLock && agent.isChannel()) ||
                           (agent.kind == Agent::Kind::Arbiter && !agent.isContended());
    if (isRoutine || !isInvolved(event.agent)) continue;
    if (namesChannel && !isInvolved(AgentId(event.subject))) continue;
    ranked.emplace_back(usesLock ? 0 : agent.isChannel() ? -1 : -2, fold);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kMostSteps));
  std::ranges::sort(ranked, {}, &std::pair<int, std::size_t>::second);
  const std::string decision = fmt::format(" (the deciding step: another order here avoids the {})",
                                           machine_.stop ? "fault" : "hang");
  std::vector<Step> steps;
  for (const auto& [rank, fold] : ranked) {
    const Event& event = folds_[fold].event;
    const bool decides = folds_[fold].stage == Stage::Deciding;
    steps.push_back({fullNameOf(network.agents[event.agent]),
                     describeFold(fold) + (decides ? decision : ""), event.span});
  }
  return steps;
}

}  // namespace causalcheck::aie::engine
