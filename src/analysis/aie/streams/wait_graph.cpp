#include "analysis/aie/streams/wait_graph.h"

#include <algorithm>

namespace causalcheck::aie::dependency {

WaitGraph::WaitGraph(const Design& design, const Inventory& inventory, const StreamList& streams,
                     const Volumes& volumes)
    : design_(design), inventory_(inventory), streams_(streams), volumes_(volumes) {
  addLockWaits();
  addStreamWaits();
  for (const std::vector<HostEvent>& events : inventory.sequences()) addHostWaits(events);
  addAssumedWaits();
  buildGraph();
}

bool WaitGraph::isNeverFull(AgentId agent) const {
  return inventory_.agents()[agent].key.kind == Agent::Kind::Receiver && !volumes_.canFill(agent);
}

void WaitGraph::addLockWaits() {
  for (const LockId lock : inventory_.locks().ids()) {
    const LockUsers& users = inventory_.locks()[lock];
    for (const auto& [acquirer, span] : users.acquirers) {
      if (isNeverFull(acquirer)) continue;
      for (const LockUsers::Use& releaser : users.releasers) {
        if (releaser.agent == acquirer) continue;
        waits_.push_back({AgentWait::Kind::Lock, acquirer, releaser.agent, span, lock});
      }
    }
  }
}

void WaitGraph::addStreamWaits() {
  const auto addBothWays = [this](AgentWait wait) {
    waits_.push_back(wait);
    std::swap(wait.from, wait.to);
    waits_.push_back(wait);
  };
  for (const StreamId stream : streams_.all.ids()) {
    const auto [sender, receiver] = streams_.ends[stream];
    if (!sender || !receiver || sender == receiver) continue;
    addBothWays(
        {AgentWait::Kind::Stream, *sender, *receiver, streams_.all[stream].span, {}, stream});
  }
  for (const Cascade& cascade : design_.cascades) {
    addBothWays({AgentWait::Kind::Cascade, inventory_.coreOf(cascade.source),
                 inventory_.coreOf(cascade.destination), cascade.span});
  }
}

void WaitGraph::addHostWaits(const std::vector<HostEvent>& events) {
  const IdVector<AgentId, Agent>& agents = inventory_.agents();
  std::vector<AgentId> awaited;
  IdVector<AgentId, bool> isAwaited(agents.size());
  // `awaited` only grows, so each agent needs edges just to the part that it has not seen.
  IdVector<AgentId, std::size_t> linked(agents.size());
  const auto issue = [&](AgentId agent, Span span) {
    for (std::size_t& next = linked[agent]; next < awaited.size(); ++next) {
      if (awaited[next] != agent)
        waits_.push_back({AgentWait::Kind::Host, agent, awaited[next], span});
    }
  };
  const auto await = [&](AgentId channel) {
    if (isAwaited[channel]) return;
    for (const AgentId agent : agents.ids()) {
      const bool carriesToken = agents[agent].key.kind == Agent::Kind::Controller &&
                                agents[agent].key.at.column == agents[channel].key.at.column;
      if (isAwaited[agent] || (agent != channel && !carriesToken)) continue;
      isAwaited[agent] = true;
      awaited.push_back(agent);
    }
  };

  bool awaitsAllIssued = false;
  for (const HostEvent& event : events) {
    if (event.kind == HostEvent::Kind::Issue) issue(event.agent, event.span);
    if (event.kind == HostEvent::Kind::Wait) await(event.agent);
    if (event.kind == HostEvent::Kind::SetLock) {
      for (const LockUsers::Use& use : inventory_.locks()[event.lock].acquirers) {
        issue(use.agent, event.span);
      }
    }
    if (event.kind != HostEvent::Kind::Anything) continue;
    for (const AgentId agent : agents.ids()) {
      if (agents[agent].isChannel()) issue(agent, event.span);
    }
    if (std::exchange(awaitsAllIssued, true)) continue;
    for (const HostEvent& other : events) {
      if (other.kind == HostEvent::Kind::Issue) await(other.agent);
    }
  }
}

void WaitGraph::addAssumedWaits() {
  const IdVector<AgentId, Agent>& agents = inventory_.agents();
  const auto isShimChannel = [](const Agent& agent) {
    return agent.isChannel() && agent.key.at.row == 0;
  };
  for (const AgentId id : agents.ids()) {
    const Agent& agent = agents[id];
    if (agent.modelled || agent.key.kind == Agent::Kind::Controller || isNeverFull(id)) continue;
    for (const AgentId otherId : agents.ids()) {
      const Agent& other = agents[otherId];
      if (otherId == id || other.key.kind == Agent::Kind::Controller) continue;
      if (other.key.at == agent.key.at || (isShimChannel(agent) && isShimChannel(other))) {
        waits_.push_back({AgentWait::Kind::Assumed, id, otherId, agent.span});
      }
    }
  }
}

void WaitGraph::buildGraph() {
  const IdVector<AgentId, Agent>& agents = inventory_.agents();
  std::vector<graph::Edge> edges;
  for (std::uint32_t index = 0; index < waits_.size(); ++index) {
    const AgentWait& wait = waits_[index];
    const bool joinsDmas = wait.kind == AgentWait::Kind::Stream && agents[wait.from].isChannel() &&
                           agents[wait.to].isChannel();
    const bool fromReceiver = agents[wait.from].key.kind == Agent::Kind::Receiver;
    const graph::Node from = 2 * wait.from.index();
    const graph::Node to = 2 * wait.to.index() + (joinsDmas && !fromReceiver ? 1 : 0);
    edges.push_back({from, to});
    if (fromReceiver && !joinsDmas) edges.push_back({from + 1, to});
    waitOfEdge_.resize(edges.size(), index);
  }
  graph_ = graph::Digraph(2 * agents.size(), edges);
}

std::pair<graph::Node, graph::EdgeFilter> WaitGraph::searchFrom(StreamId stream) const {
  const AgentId receiver = *streams_.ends[stream].receiver;
  const std::optional<AgentId> sender = streams_.ends[stream].sender;
  const bool isCore = inventory_.agents()[receiver].key.kind == Agent::Kind::Core;
  // A core drains itself; a channel is drained by those that its locks or the host wait for.
  const auto allows = [this, receiver, sender, isCore](graph::Edge edge, graph::EdgeIndex index) {
    const AgentId to = agentOf(edge.to);
    if (to == receiver) return false;
    if (isCore || agentOf(edge.from) != receiver) return to != sender;
    return waits_[waitOfEdge_[index]].kind != AgentWait::Kind::Stream;
  };
  return {2 * receiver.index(), allows};
}

std::vector<bool> WaitGraph::neededToDrain(StreamId stream) const {
  const auto [start, allows] = searchFrom(stream);
  const std::vector<bool> nodes = graph::reachableFrom(graph_, std::span(&start, 1), allows);
  std::vector<bool> needed(nodes.size() / 2);
  for (std::size_t agent = 0; agent < needed.size(); ++agent) {
    needed[agent] = nodes[2 * agent] || nodes[2 * agent + 1];
  }
  for (const auto own : {streams_.ends[stream].sender, streams_.ends[stream].receiver}) {
    if (own) needed[own->index()] = false;
  }
  return needed;
}

std::vector<AgentWait> WaitGraph::chain(StreamId stream, StreamId other) const {
  const auto isEndOf = [this](StreamId of, AgentId agent) {
    return agent == streams_.ends[of].sender || agent == streams_.ends[of].receiver;
  };
  const auto isTarget = [&](graph::Node node) {
    return isEndOf(other, agentOf(node)) && !isEndOf(stream, agentOf(node));
  };
  const auto [start, allows] = searchFrom(stream);
  std::vector<AgentWait> steps;
  if (const auto path =
          graph::PathFinder(graph_).shortestPath(std::span(&start, 1), isTarget, allows)) {
    for (const graph::EdgeIndex edge : path->edges) steps.push_back(waits_[waitOfEdge_[edge]]);
  }
  return steps;
}

}  // namespace causalcheck::aie::dependency
