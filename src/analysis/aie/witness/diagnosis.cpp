#include "analysis/aie/witness/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/witness/names.h"
#include "analysis/aie/witness/wait_chain.h"
#include "causalcheck/diag/rules/aie_execution.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

constexpr std::uint64_t kStepsForDemand = 5'000'000;

const Fifo* findFifo(const Design& design, std::string_view name) {
  const auto found = std::ranges::find(design.fifos, name, &Fifo::name);
  return found == design.fifos.end() ? nullptr : &*found;
}

bool passes(const Tree& tree, QueueId queue) {
  return std::ranges::count(tree.receivers, queue) != 0 ||
         std::ranges::count(tree.legs, queue, &Leg::port) != 0;
}

/// The fewest further words on `tree` that let the host end, if any number does.
std::optional<std::int64_t> wordsMissing(const Machine& stuck, const Tree& tree) {
  const Network& network = stuck.network();
  Machine machine = stuck;
  Runner runner(machine, stuck.steps + kStepsForDemand);
  bool isOutOfSteps = false;
  const auto suffices = [&](std::int64_t words) {
    machine.state = stuck.state;
    machine.stop.reset();
    for (const QueueId queue : tree.receivers)
      machine.state.slots[network.queues[queue].length] += words;
    runner.wakeAll();
    isOutOfSteps |= runner.runToEnd() == Runner::Rest::OutOfSteps;
    return machine.hostHasEnded();
  };
  constexpr std::int64_t kMostWords = std::int64_t{1} << 40;
  std::int64_t tooFew = 0;
  std::int64_t enough = kMostWords;
  if (!network.host || !suffices(enough)) return std::nullopt;
  while (enough - tooFew > 1) {
    const std::int64_t middle = std::min(2 * tooFew + 1, tooFew + (enough - tooFew) / 2);
    (suffices(middle) ? enough : tooFew) = middle;
  }
  return isOutOfSteps ? std::nullopt : std::optional(enough);
}

class Diagnoser {
 public:
  Diagnoser(const Replay& replay, const SearchResult& result)
      : replay_(replay),
        machine_(replay.machine()),
        network_(machine_.network()),
        design_(*network_.design),
        result_(result) {
    finding().certainty = result.isAlways ? Certainty::Always : Certainty::SomeOrder;
  }

  Diagnosis ofFault() && {
    const Stop& stop = *machine_.stop;
    const Agent& agent = network_.agents[stop.agent];
    finding().rule = stop.kind == Stop::Kind::OverAcquire   ? &kAieOverAcquire
                     : stop.kind == Stop::Kind::OverRelease ? &kAieOverRelease
                                                            : &kAieLockOverflow;
    // An acquirer that is quick enough keeps the lock low.
    if (stop.kind == Stop::Kind::LockOverflow) finding().certainty = Certainty::SomeOrder;
    finding().span = stop.span;
    finding().subjects = {stop.subject, agent.name};
    finding().message = stop.message;
    finding().witness = replay_.stepsOf({stop.agent});
    finding().witness.push_back({fullNameOf(agent), "comes to this op", stop.span});
    if (stop.kind == Stop::Kind::OverAcquire) {
      diagnosis_.suspects.pools.push_back({stop.subject, agent.place.at});
    }
    return std::move(diagnosis_);
  }

  Diagnosis ofDeadlock() && {
    chain_ = WaitChain::from(machine_, result_.stuck,
                             [this](AgentId id) { return winnerOver(id).has_value(); });
    const Wait wait = machine_.waitOf(result_.stuck);
    finding().rule = wait.kind == Wait::Kind::TaskQueue ? &kAieQueueOverflow : &kAieDeadlock;
    finding().span = wait.span;
    finding().label = result_.isAlways ? "waits here for ever" : "can wait here for ever";
    finding().message = fmt::format("{}: {}", symptom(wait), cause());
    std::vector<AgentId> involved = chain_.agents;
    for (const AgentId id : chain_.agents) {
      const Agent& agent = network_.agents[id];
      noteSuspect(id);
      if (agent.kind == Agent::Kind::ReadAhead)
        involved.push_back(*network_.queues[*agent.input].writer);
      if (agent.isChannel() || agent.kind == Agent::Kind::Core)
        finding().subjects.push_back(subjectOf(agent));
      for (const TreeId packet : packetsAt(machine_, id)) {
        involved.push_back(network_.trees[packet].sender);
      }
    }
    std::vector<std::string>& subjects = finding().subjects;
    std::ranges::sort(subjects);
    subjects.erase(std::unique(subjects.begin(), subjects.end()), subjects.end());
    if (!network_.host && network_.isOpen &&
        std::ranges::any_of(chain_.agents, [this](AgentId id) { return waitsForNamedLock(id); })) {
      finding().certainty = Certainty::Possible;
      finding().assumptions = {"The host program outside the design does not release these locks."};
    }
    finding().witness = replay_.stepsOf(involved);
    addWaits(replay_, chain_, finding());
    return std::move(diagnosis_);
  }

 private:
  Finding& finding() { return diagnosis_.finding; }
  const Agent& agentAt(std::size_t link) const { return network_.agents[chain_.agents[link]]; }

  bool waitsForNamedLock(AgentId id) const {
    const Wait wait = machine_.waitOf(id);
    return wait.kind == Wait::Kind::Lock && !design_.locks[LockId(wait.subject)].fifo;
  }

  /// In a hang that rests on the order: a channel that has had more of the lock that `id` waits
  /// for.
  std::optional<AgentId> winnerOver(AgentId id) const {
    const Wait wait = machine_.waitOf(id);
    if (result_.isAlways || wait.kind != Wait::Kind::Lock || machine_.isAie1() ||
        !network_.agents[id].isChannel()) {
      return std::nullopt;
    }
    for (const User& user : network_.locks[LockId(wait.subject)].users) {
      if (user.takes && user.agent != id && network_.agents[user.agent].isChannel() &&
          acquiredBy(user.agent, wait) > acquiredBy(id, wait)) {
        return user.agent;
      }
    }
    return std::nullopt;
  }

  std::int64_t acquiredBy(AgentId id, const Wait& wait) const {
    return replay_.amountOf(id, Event::Kind::Acquire, wait.subject);
  }

  std::string lostTurn(AgentId loser, AgentId winner) {
    const Wait wait = machine_.waitOf(loser);
    finding().help = "Give each channel a lock pair of its own.";
    return fmt::format("{} takes {} of {}, which leaves only {} for {}",
                       fullNameOf(network_.agents[winner]), acquiredBy(winner, wait),
                       describe(design_, LockId(wait.subject)), acquiredBy(loser, wait),
                       fullNameOf(network_.agents[loser]));
  }

  std::string symptom(const Wait& wait) const {
    const std::string who = fullNameOf(network_.agents[result_.stuck]);
    const std::string_view waits = result_.isAlways ? "waits" : "can wait";
    if (wait.kind == Wait::Kind::TaskQueue) {
      return fmt::format("the host pushes a task onto the full queue of {}",
                         shortNameOf(network_.agents[AgentId(wait.subject)]));
    }
    std::string what;
    if (wait.kind == Wait::Kind::Token) {
      what = " for " + shortNameOf(network_.agents[AgentId(wait.subject)]);
    } else if (wait.kind == Wait::Kind::Lock) {
      what = " for " + lockAmountOf(design_, LockId(wait.subject), wait.amount);
    }
    return fmt::format("{} {} for ever{}", who, waits, what);
  }

  void noteSuspect(AgentId id) {
    const Agent& agent = network_.agents[id];
    if (agent.isContended() && !agent.ideal) {
      diagnosis_.suspects.arbiters.push_back({agent.place.at, agent.place.port.number});
    }
    const Wait wait = machine_.waitOf(id);
    if (wait.kind != Wait::Kind::Lock) return;
    const Lock& lock = design_.locks[LockId(wait.subject)];
    if (!lock.fifo || lock.counts == Lock::Counts::FullObjects) return;
    diagnosis_.suspects.pools.push_back(
        {design_.fifos[lock.fifo->fifo].name, design_.tiles[lock.tile].at});
  }

  std::string cause() {
    if (!chain_.loopsTo) {
      std::string end = deadEnd(chain_.agents.back());
      for (std::size_t link = 1; link != chain_.agents.size(); ++link) {
        if (shutsOut(chain_.agents[link], chain_.agents[link - 1])) {
          return fmt::format("{}, since {}", heldArbiter(chain_.agents[link]), end);
        }
      }
      return end;
    }
    for (std::size_t link = *chain_.loopsTo; link != chain_.agents.size(); ++link) {
      const AgentId waiter =
          chain_.agents[link == chain_.loopsTo ? chain_.agents.size() - 1 : link - 1];
      if (shutsOut(chain_.agents[link], waiter)) {
        return fmt::format("{}, and cannot go on until {} gets through",
                           heldArbiter(chain_.agents[link]),
                           awaitedBy(waiter, chain_.agents[link]));
      }
    }
    for (std::size_t link = *chain_.loopsTo; link != chain_.agents.size(); ++link) {
      if (agentAt(link).isContended() && machine_.holderOf(chain_.agents[link])) {
        return heldArbiter(chain_.agents[link]) + ", in a cycle of waits";
      }
    }
    if (agentAt(*chain_.loopsTo).kind == Agent::Kind::Host) {
      diagnosis_.suspects.earlyWait = finding().span;
      if (chain_.agents.size() == 2) return missingToken(chain_.agents.back());
      finding().help = "Start every transfer that a result needs before the wait for that result.";
      return fmt::format("that needs a transfer on {}, which it only starts later",
                         shortNameOf(agentAt(chain_.agents.size() - 1)));
    }
    std::vector<std::string> members;
    for (std::size_t link = *chain_.loopsTo; link != chain_.agents.size(); ++link) {
      const std::string name = shortNameOf(agentAt(link));
      if (agentAt(link).kind == Agent::Kind::Arbiter) continue;
      if (std::ranges::find(members, name) == members.end()) members.push_back(name);
    }
    return listed(members) + (members.size() > 1 ? " wait for each other" : " waits for itself");
  }

  /// Whether `waiter` needs an arbiter that the packet of another holds.
  bool shutsOut(AgentId arbiter, AgentId waiter) const {
    if (!network_.agents[arbiter].isContended() || !machine_.holderOf(arbiter)) return false;
    const Wait wait = machine_.waitOf(waiter);
    return wait.kind == Wait::Kind::Token ||
           !passes(network_.trees[*machine_.holderOf(arbiter)], QueueId(wait.subject));
  }

  /// The traffic that `waiter` needs to pass an arbiter.
  std::string awaitedBy(AgentId waiter, AgentId arbiter) const {
    const Wait wait = machine_.waitOf(waiter);
    if (wait.kind == Wait::Kind::Token) {
      return "a token of " + shortNameOf(network_.agents[AgentId(wait.subject)]);
    }
    for (const TreeId id : packetsAt(machine_, arbiter)) {
      if (passes(network_.trees[id], QueueId(wait.subject))) return packetNameOf(network_, id);
    }
    return "another packet";
  }

  std::string heldArbiter(AgentId id) {
    const Agent& arbiter = network_.agents[id];
    const std::string holder = packetNameOf(network_, *machine_.holderOf(id));
    finding().notes.push_back({machine_.waitOf(id).span, holder + " stalls here"});
    finding().help = arbiter.ideal
                         ? "No routing avoids this. Give the receiver room for the whole packet, "
                           "or order the senders."
                         : "Route the packets over different arbiters, or give the receiver room "
                           "for the whole packet.";
    return fmt::format("{} stalls while it holds {}", holder, arbiter.name);
  }

  std::string missingToken(AgentId channel) {
    for (const TaskTemplate& task : network_.templates) {
      if (task.channel == channel && task.chain != nullptr && !task.chain->issuesToken) {
        diagnosis_.suspects.silentTasks.push_back(task.chain->span);
      }
    }
    const std::int64_t tasks = replay_.countOf(channel, Event::Kind::EndTask);
    const std::int64_t tokens = replay_.amountOf(channel, Event::Kind::EndTask);
    if (tasks == 0) return "no transfer has been started on it";
    finding().help = "Wait once for each transfer that has `issue_token = true`.";
    if (tokens == 0) return "none of its transfers issues a token";
    return fmt::format("it issues {}, and this is wait number {}", counted(tokens, "token"),
                       tokens + 1);
  }

  /// "`inA` is sent 224 words; 4 objects need 256".
  std::string shortSupply(AgentId id) {
    const Agent& sender = network_.agents[id];
    const std::int64_t sent = replay_.amountOf(id, Event::Kind::Send);
    finding().help = "Make the transfers and the loops at both ends move the same number of words.";
    if (sent != 0) finding().notes.push_back({sender.span, "it is sent here"});
    const std::string supply =
        sent == 0 ? fmt::format("{} is sent nothing", shortNameOf(sender))
                  : fmt::format("{} is sent {}", shortNameOf(sender), counted(sent, "word"));
    const std::optional<std::int64_t> missing =
        sender.trees.size() == 1 ? wordsMissing(machine_, network_.trees[sender.trees.front()])
                                 : std::nullopt;
    if (!missing)
      return supply + (result_.isAlways || sent == 0 ? ", which is too little" : " and no more");
    const std::int64_t needed = sent + *missing;
    const Fifo* fifo = findFifo(design_, sender.stream);
    const std::int64_t objectWords = fifo != nullptr ? fifo->objectBytes / kWordBytes : 0;
    if (objectWords == 0 || needed % objectWords != 0) {
      return fmt::format("{}; {} are needed", supply, needed);
    }
    return fmt::format("{}; {} {} {}", supply, counted(needed / objectWords, "object"),
                       needed == objectWords ? "needs" : "need", needed);
  }

  std::string endedCore(AgentId id) {
    const Agent& core = network_.agents[id];
    finding().notes.push_back({core.span, "this core ends"});
    finding().help = "Make the core's trip count cover all that the sequence sends and awaits.";
    const Wait wait = machine_.waitOf(chain_.agents[chain_.agents.size() - 2]);
    if (wait.kind != Wait::Kind::Lock || machine_.isAie1()) return core.name + " has ended";
    return fmt::format("{} ends after releasing {}", core.name,
                       lockAmountOf(design_, LockId(wait.subject),
                                    replay_.amountOf(id, Event::Kind::Release, wait.subject)));
  }

  std::string deadEnd(AgentId id) {
    const Agent& agent = network_.agents[id];
    const Wait wait = machine_.waitOf(id);
    if (const std::optional<AgentId> winner = winnerOver(id)) return lostTurn(id, *winner);
    if (wait.kind == Wait::Kind::Route) return fmt::format("no flow leaves {}", agent.name);
    if (wait.kind == Wait::Kind::Lock) {
      return fmt::format(
          "nothing {}releases {}",
          std::ranges::any_of(network_.locks[LockId(wait.subject)].users, &User::gives) ? "else "
                                                                                        : "",
          describe(design_, LockId(wait.subject)));
    }
    if (wait.kind == Wait::Kind::Words)
      return fmt::format("nothing is sent to {}", fullNameOf(agent));
    if (wait.kind != Wait::Kind::Idle) return fullNameOf(agent) + " runs on without serving it";
    if (agent.isProgram()) return endedCore(id);
    if (chain_.agents.size() == 2 && agentAt(0).kind == Agent::Kind::Host) return missingToken(id);
    if (agent.kind == Agent::Kind::Sender) return shortSupply(id);
    return fmt::format("{} takes only {}", fullNameOf(agent),
                       counted(replay_.amountOf(id, Event::Kind::Take), "word"));
  }

  const Replay& replay_;
  const Machine& machine_;
  const Network& network_;
  const Design& design_;
  const SearchResult& result_;
  WaitChain chain_;
  Diagnosis diagnosis_;
};

}  // namespace

std::optional<Diagnosis> diagnose(const Network& network, const SearchOptions& options,
                                  const SearchResult& result) {
  const Replay replay(network, options, result);
  if (!replay.isConfirmed()) return std::nullopt;
  return result.verdict == SearchResult::Verdict::Fault ? Diagnoser(replay, result).ofFault()
                                                        : Diagnoser(replay, result).ofDeadlock();
}

}  // namespace causalcheck::aie::engine
