#include "analysis/aie/engine/stubborn.h"

#include <algorithm>

#include "analysis/aie/engine/partition.h"

namespace causalcheck::aie::engine {
namespace {

std::vector<std::uint32_t> partsOf(const Network& network) {
  Partition partition;
  for (const Tree& tree : network.trees) {
    for (const Leg& leg : tree.legs) partition.join(tree.sender, leg.arbiter);
    for (const QueueId receiver : tree.receivers) {
      if (const auto reader = network.queues[receiver].reader) partition.join(tree.sender, *reader);
    }
  }
  for (const LockCell& lock : network.locks) {
    for (const User& user : lock.users) {
      // The host comes first among the users.
      if (user.agent != network.host) partition.join(user.agent, lock.users.back().agent);
    }
  }
  return partition.parts(network.agents.size()).of;
}

}  // namespace

StubbornSets::StubbornSets(Machine& machine)
    : machine_(machine),
      choiceCounts_(machine.network().agents.size()),
      marks_(machine.network().agents.size()) {}

std::size_t StubbornSets::close(AgentId start, std::size_t limit) {
  ++closures_;
  std::size_t choices = 0;
  for (pending_.assign(1, start); !pending_.empty();) {
    const AgentId agent = pending_.back();
    pending_.pop_back();
    if (marks_[agent] == closures_) continue;
    marks_[agent] = closures_;
    ++machine_.steps;
    choices += choiceCounts_[agent];
    if (choices >= limit) return limit;
    machine_.addInfluencesOn(agent, pending_);
  }
  return choices;
}

std::vector<Choice> StubbornSets::select(std::span<const Choice> enabled) {
  std::vector<Choice> best(enabled.begin(), enabled.end());
  if (enabled.size() < 2) return best;
  if (parts_.empty()) parts_ = partsOf(machine_.network());
  // Any start is sound. Hopping between independent parts would multiply their states, so one part
  // is followed for as long as it has a choice.
  const std::optional<AgentId> host = machine_.network().host;
  std::uint32_t firstPart = parts_.size();
  for (const Choice choice : enabled) {
    ++choiceCounts_[choice.agent];
    if (choice.agent != host) firstPart = std::min(firstPart, parts_[choice.agent.index()]);
  }
  std::optional<AgentId> tried;
  for (const Choice start : enabled) {
    if (best.size() == 1) break;
    if (tried == start.agent) continue;
    tried = start.agent;
    if (start.agent != host && parts_[start.agent.index()] != firstPart) continue;
    if (close(start.agent, best.size()) == best.size()) continue;
    best.clear();
    for (const Choice choice : enabled) {
      if (marks_[choice.agent] == closures_) best.push_back(choice);
    }
  }
  for (const Choice choice : enabled) choiceCounts_[choice.agent] = 0;
  return best;
}

}  // namespace causalcheck::aie::engine
