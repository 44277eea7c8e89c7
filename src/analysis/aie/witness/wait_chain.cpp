#include "analysis/aie/witness/wait_chain.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/engine/blockers.h"
#include "analysis/aie/routing/tile_picture.h"
#include "analysis/aie/witness/names.h"
#include "causalcheck/graph/search.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

std::string progressOf(const Machine& machine, AgentId agent) {
  const Network& network = machine.network();
  if (network.agents[agent].kind == Agent::Kind::ReadAhead) {
    agent = *network.queues[*network.agents[agent].input].writer;
  }
  const bool isChannel = network.agents[agent].isChannel();
  const Transfer* transfer = isChannel ? machine.transferOf(agent) : nullptr;
  if (transfer == nullptr || transfer->words == kEndless) return {};
  return fmt::format(", after {} of {}",
                     transfer->words - machine.slot(agent, ChannelSlots::kWordsLeft),
                     counted(transfer->words, "word"));
}

std::string describeIdle(const Replay& replay, AgentId id, bool waitsForHost) {
  const Agent& agent = replay.machine().network().agents[id];
  if (agent.isProgram()) return "has ended";
  if (waitsForHost) return "has no transfer until the host starts one";
  const bool sends = agent.kind == Agent::Kind::Sender;
  return fmt::format(
      "has no transfer left, having {} {}", sends ? "sent" : "taken",
      counted(replay.amountOf(id, sends ? Event::Kind::Send : Event::Kind::Take), "word"));
}

std::string describeRoom(const Machine& machine, AgentId id, QueueId full) {
  const Network& network = machine.network();
  const Queue& queue = network.queues[full];
  const Agent& reader = network.agents[*machine.readerOf(full)];
  const std::string progress = progressOf(machine, id);
  if (queue.kind != Queue::Kind::Port) {
    return fmt::format("waits for room at {}{}", reader.name, progress);
  }
  return fmt::format("waits for {}{}", reader.name, progress);
}

std::string describeWait(const Replay& replay, AgentId id, const Wait& wait, bool isLinked) {
  const Machine& machine = replay.machine();
  const Network& network = machine.network();
  const auto channel = [&] { return shortNameOf(network.agents[AgentId(wait.subject)]); };
  switch (wait.kind) {
    case Wait::Kind::Lock:
      return fmt::format("waits for {}; the {} is {}",
                         lockAmountOf(*network.design, LockId(wait.subject), wait.amount),
                         machine.isAie1() ? "state" : "count",
                         machine.lockValue(LockId(wait.subject)));
    case Wait::Kind::Words: return "waits for data" + progressOf(machine, id);
    case Wait::Kind::Room: return describeRoom(machine, id, QueueId(wait.subject));
    case Wait::Kind::Route: return "sends to a port that no flow or switchbox connects";
    case Wait::Kind::Token: return "waits for a token of " + channel();
    case Wait::Kind::TaskQueue: return "waits for room in the full task queue of " + channel();
    case Wait::Kind::Idle: return describeIdle(replay, id, isLinked);
    default: return "keeps running, and never gives it";
  }
}

/// Read-aheads and uncontended arbiters only pass a wait on.
bool isPlumbing(const Machine& machine, AgentId id) {
  const Agent& agent = machine.network().agents[id];
  if (agent.kind == Agent::Kind::Arbiter) return !agent.isContended();
  const Wait wait = machine.waitOf(id);
  if (agent.kind == Agent::Kind::ReadAhead) return wait.kind == Wait::Kind::Words;
  return agent.readAhead && wait.kind == Wait::Kind::Room;
}

std::uint32_t nodeFor(TilePicture& picture, const Agent& agent) {
  const bool sends = agent.kind != Agent::Kind::Receiver;
  if (agent.kind == Agent::Kind::Host) return picture.node({}, "host");
  if (agent.kind == Agent::Kind::Core) return picture.node(agent.place.at, "core");
  if (agent.kind != Agent::Kind::Arbiter) {
    return picture.port(agent.place, sends ? Direction::Mm2s : Direction::S2mm);
  }
  return picture.node(agent.place.at,
                      agent.ideal ? "merge" : fmt::format("arbiter {}", agent.place.port.number));
}

void addRoute(const Network& network, TreeId id, TilePicture& picture) {
  const Tree& tree = network.trees[id];
  for (std::uint32_t last = 0; last != tree.legs.size(); ++last) {
    Stream stream{.source = network.agents[tree.sender].place};
    for (std::optional<std::uint32_t> at = last; at; at = tree.legs[*at].parent) {
      const Agent& arbiter = network.agents[tree.legs[*at].arbiter];
      if (arbiter.ideal) continue;
      stream.hops.insert(stream.hops.begin(),
                         {.input = arbiter.place, .arbiter = arbiter.place.port.number});
    }
    for (const Target& target : tree.legs[last].targets) {
      const Queue& queue = network.queues[target.queue];
      if (queue.kind == Queue::Kind::Port) continue;
      stream.destination = queue.place;
      picture.addStream(stream, fmt::format("packet {}", *tree.id));
    }
  }
}

}  // namespace

std::vector<TreeId> packetsAt(const Machine& machine, AgentId arbiter) {
  const Network& network = machine.network();
  std::vector<TreeId> packets;
  for (const auto& [tree, leg] : network.agents[arbiter].passages) {
    const std::vector<Frame>& frames = machine.framesOf(network.trees[tree].legs[leg].port);
    if (machine.holderOf(arbiter) == tree || std::ranges::count(frames, tree, &Frame::tree) != 0) {
      packets.push_back(tree);
    }
  }
  return packets;
}

WaitChain WaitChain::from(const Machine& machine, AgentId stuck,
                          const std::function<bool(AgentId)>& lostTurn) {
  const Network& network = machine.network();
  std::vector<graph::Edge> edges;
  for (const AgentId agent : network.agents.ids()) {
    if (machine.waitOf(agent).kind == Wait::Kind::Ready) continue;
    for (const AgentId blocker : blockersOf(machine, agent)) {
      edges.push_back({agent.index(), blocker.index()});
    }
  }
  const graph::Digraph waits(network.agents.size(), edges);
  graph::PathFinder finder(waits);
  const graph::Components parts = graph::strongComponents(waits);
  const auto isOnCycle = [&](graph::Node node) {
    return std::ranges::any_of(waits.successors(node),
                               [&](graph::Node next) { return parts.of[next] == parts.of[node]; });
  };
  const std::function<bool(graph::Node)> goals[] = {
      [&](graph::Node node) {
        return network.agents[AgentId(node)].isContended() && isOnCycle(node);
      },
      isOnCycle, [&](graph::Node node) { return lostTurn(AgentId(node)); },
      [&](graph::Node node) { return waits.successors(node).empty(); }};
  const graph::Node start = stuck.index();
  std::optional<graph::Path> path;
  for (const auto& isGoal : goals) {
    if (!path) path = finder.shortestPath({&start, 1}, isGoal);
  }
  std::vector<graph::Node> nodes = path->nodes;
  if (const std::optional<graph::Path> cycle = finder.shortestCycleThrough(nodes.back())) {
    nodes.insert(nodes.end(), cycle->nodes.begin() + 1, cycle->nodes.end());
  }
  WaitChain chain;
  for (const graph::Node node : nodes) {
    const auto seen = std::ranges::find(chain.agents, AgentId(node));
    if (seen != chain.agents.end()) {
      chain.loopsTo = seen - chain.agents.begin();
      break;
    }
    chain.agents.emplace_back(node);
  }
  return chain;
}

void addWaits(const Replay& replay, const WaitChain& chain, Finding& finding) {
  const Machine& machine = replay.machine();
  const Network& network = machine.network();
  TilePicture picture(*network.design, "who waits for whom");
  for (const AgentId id : chain.agents) {
    if (!network.agents[id].isContended()) continue;
    for (const TreeId packet : packetsAt(machine, id)) addRoute(network, packet, picture);
  }
  std::vector<std::uint32_t> nodes;
  std::optional<std::size_t> loopNode;
  const std::size_t firstStep = finding.witness.size();
  for (std::size_t at = 0; at != chain.agents.size(); ++at) {
    const AgentId id = chain.agents[at];
    if (at == chain.loopsTo) loopNode = nodes.size();
    if (isPlumbing(machine, id)) continue;
    const Agent& agent = network.agents[id];
    const Wait wait = machine.waitOf(id);
    const bool isLinked = at + 1 != chain.agents.size() || chain.loopsTo;
    std::string message = describeWait(replay, id, wait, isLinked);
    std::string detail = agent.stream;
    if (agent.kind == Agent::Kind::Arbiter && machine.holderOf(id)) {
      detail = "held by " + packetNameOf(network, *machine.holderOf(id));
      message = fmt::format("is {}, which {}", detail, message);
    }
    nodes.push_back(nodeFor(picture, agent));
    picture.markFault(nodes.back(), std::move(detail), finding.witness.size());
    finding.witness.push_back({fullNameOf(agent), std::move(message), wait.span});
  }
  if (loopNode && *loopNode < nodes.size()) {
    finding.witness.back().message +=
        fmt::format("; this closes the cycle at step {}", firstStep + *loopNode + 1);
    nodes.push_back(nodes[*loopNode]);
  }
  for (std::size_t at = 0; at + 1 < nodes.size(); ++at) {
    picture.addWait(nodes[at], nodes[at + 1], "waits for", firstStep + at);
  }
  finding.picture = std::move(picture).finish();
}

}  // namespace causalcheck::aie::engine
