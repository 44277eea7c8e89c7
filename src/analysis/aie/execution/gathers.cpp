#include "analysis/aie/execution/gathers.h"

#include <algorithm>
#include <limits>

namespace causalcheck::aie::engine {
namespace {

/// What each descriptor of a channel does: it takes `amount` from one lock and gives it to another.
struct Relay {
  LockId from;
  LockId to;
  std::int64_t amount = 0;
  std::optional<TreeId> tree;
  bool operator==(const Relay&) const = default;
};

std::optional<Relay> relayOf(const Transfer& transfer) {
  const std::optional<LockStep>& acquire = transfer.acquire;
  const std::optional<LockStep>& release = transfer.release;
  if (!acquire || !release || acquire->action != LockAction::AcquireAtLeast ||
      acquire->amount != release->amount) {
    return std::nullopt;
  }
  return Relay{acquire->lock, release->lock, acquire->amount, transfer.tree};
}

/// For a channel that only ever runs one endless chain, at the start of a run.
std::optional<Relay> relayOf(const Machine& machine, AgentId id) {
  const Agent& agent = machine.network().agents[id];
  if (!agent.isChannel() || agent.starter || agent.staticTasks.size() != 1) return std::nullopt;
  const Task& task = machine.tasks()[machine.slot(id, ChannelSlots::kTasks)];
  if (task.isUnknown || !task.loopsTo || task.runs == 0 || task.transfers.empty()) {
    return std::nullopt;
  }
  const std::optional<Relay> first = relayOf(task.transfers.front());
  const auto isAlike = [&](const Transfer& transfer) { return relayOf(transfer) == first; };
  return std::ranges::all_of(task.transfers, isAlike) ? first : std::nullopt;
}

/// Whether a circuit ends in channels that take all that the host asks for, waiting for no lock.
bool onlyHostCanStall(const Network& network, const Tree& tree) {
  const auto hasNoLocks = [&](AgentId channel) {
    return std::ranges::all_of(network.templates, [&](const TaskTemplate& task) {
      return task.channel != channel ||
             (task.chain != nullptr &&
              std::ranges::none_of(task.chain->descriptors, [](const Descriptor& descriptor) {
                return descriptor.acquire.has_value();
              }));
    });
  };
  return tree.legs.empty() && !network.agents[tree.sender].readAhead &&
         std::ranges::all_of(tree.receivers, [&](QueueId id) {
           const Queue& queue = network.queues[id];
           return queue.trees.size() == 1 && queue.reader &&
                  network.agents[*queue.reader].isChannel() && hasNoLocks(*queue.reader);
         });
}

/// The sender of the gather whose writers take from `room`, if it is one and has enough credit.
std::optional<AgentId> senderOfGather(const Machine& machine, LockId room) {
  const Network& network = machine.network();
  const std::vector<User>& users = network.locks[room].users;
  const auto sender = std::ranges::find_if(users, &User::gives);
  if (sender == users.end()) return std::nullopt;
  const std::optional<Relay> drain = relayOf(machine, sender->agent);
  if (!drain || drain->to != room || drain->from == room || !drain->tree ||
      !onlyHostCanStall(network, network.trees[*drain->tree]) ||
      network.locks[drain->from].users.size() != users.size()) {
    return std::nullopt;
  }
  // The sender waits for good on less than its amount, a starved writer on less than its own, and
  // each other writer holds at most its own.
  std::int64_t needed = drain->amount - 1;
  for (const User& user : users) {
    if (user.agent == sender->agent) continue;
    const std::optional<Relay> fill = relayOf(machine, user.agent);
    if (!fill || fill->from != room || fill->to != drain->from) return std::nullopt;
    needed += fill->amount;
  }
  const std::int64_t credit = machine.lockValue(room) + machine.lockValue(drain->from);
  return needed <= credit && credit <= kLargestLockValue ? std::optional(sender->agent)
                                                         : std::nullopt;
}

/// Lets the array come to rest before each step of the host, and tells whether the senders have
/// then always sent all that they have.
bool neverStall(Network network, const std::vector<AgentId>& senders,
                const SearchOptions& options) {
  const AgentId host = *network.host;
  // An agent that may be reset only steps when it is chosen.
  network.agents[host].resetter = User{host, std::numeric_limits<std::uint32_t>::max()};
  Machine machine(network, options.slack, options.dispatches);
  Runner runner(machine, options.budget.steps);
  const auto isDrained = [&](AgentId id) { return machine.waitOf(id).kind == Wait::Kind::Lock; };
  do {
    if (runner.settle() != Runner::Rest::Quiet || machine.stop) return false;
    if (!std::ranges::all_of(senders, isDrained)) return false;
  } while (runner.fire({host}));
  return machine.hostHasEnded();
}

}  // namespace

std::optional<Network> withoutGatherLocks(const Network& network, const SearchOptions& options) {
  const auto onlyCompetesForLocks = [&](AgentId id) {
    return network.agents[id].isChannel() && !network.agents[id].resetter;
  };
  if (!network.host || !network.gaps.empty() || network.choosers.empty() ||
      !std::ranges::all_of(network.choosers, onlyCompetesForLocks)) {
    return std::nullopt;
  }
  const Machine initial(network, options.slack, options.dispatches);
  Network relaxed = network;
  relaxed.choosers.clear();
  std::vector<AgentId> senders;
  for (const LockId id : network.locks.ids()) {
    const LockCell& lock = network.locks[id];
    if (lock.mode == LockCell::Mode::Ignored) continue;
    if (lock.mode != LockCell::Mode::Counting) return std::nullopt;
    if (std::ranges::count_if(lock.users, &User::takes) < 2) continue;
    const std::optional<AgentId> sender = senderOfGather(initial, id);
    if (!sender) return std::nullopt;
    senders.push_back(*sender);
    relaxed.locks[id].mode = LockCell::Mode::Ignored;
  }
  if (!neverStall(relaxed, senders, options)) return std::nullopt;
  return relaxed;
}

}  // namespace causalcheck::aie::engine
