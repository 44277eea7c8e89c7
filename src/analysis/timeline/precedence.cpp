#include "causalcheck/analysis/timeline/precedence.h"

#include <algorithm>
#include <limits>
#include <map>

namespace causalcheck::timeline {

Precedence::Precedence(const Timeline& timeline) : timeline_(&timeline) {
  numberEvents();
  sortSignals();
  addLinks();
  rankEvents();
}

std::optional<Precedence> Precedence::withOutsideRunningAhead() const {
  const auto isExternal = [&](const Timepoint& point) {
    return timeline_->semaphores[point.semaphore].external;
  };
  if (std::ranges::none_of(timeline_->signals, isExternal)) return std::nullopt;
  if (timeline_->claims.empty() && std::ranges::none_of(timeline_->waits, isExternal)) {
    return std::nullopt;
  }
  Precedence weaker = *this;
  weaker.outsideRunsAhead_ = true;
  weaker.links_.clear();
  weaker.unsatisfiable_.clear();
  weaker.addLinks();
  return weaker;
}

void Precedence::numberEvents() {
  const auto& ops = timeline_->ops;
  eventOf_.resize(ops.size());
  positions_.resize(ops.size());
  rounds_.resize(timeline_->collectives.size());
  IdVector<QueueId, std::uint32_t> submitted(timeline_->queues.size());
  std::map<std::pair<CollectiveId, QueueId>, std::size_t> roundsJoined;
  for (const OpId id : ops.ids()) {
    const Op& op = ops[id];
    positions_[id] = ++submitted[op.queue];
    if (!op.collective) {
      eventOf_[id] = eventCount_++;
      continue;
    }
    std::vector<Event>& rounds = rounds_[*op.collective];
    const std::size_t round = roundsJoined[{*op.collective, op.queue}]++;
    if (round == rounds.size()) rounds.push_back(eventCount_++);
    eventOf_[id] = rounds[round];
  }
  opsOfEvent_ = {ops.size(), eventCount_, [&](OpId op) { return eventOf_[op]; }};
  opsOnQueue_ = {ops.size(), submitted.size(), [&](OpId op) { return ops[op].queue.index(); }};
}

void Precedence::sortSignals() {
  const auto& signals = timeline_->signals;
  signals_ = {signals.size(), timeline_->semaphores.size(),
              [&](SignalId signal) { return signals[signal].semaphore.index(); }};
  IdVector<SemaphoreId, std::uint64_t> latest(timeline_->semaphores.size());
  IdVector<SemaphoreId, bool> unsorted(latest.size());
  for (const Timepoint& signal : signals) {
    if (signal.value < latest[signal.semaphore]) unsorted[signal.semaphore] = true;
    latest[signal.semaphore] = signal.value;
  }
  for (const SemaphoreId semaphore : latest.ids()) {
    if (!unsorted[semaphore]) continue;
    std::ranges::stable_sort(signals_[semaphore.index()], {},
                             [&](SignalId signal) { return signals[signal].value; });
  }
}

std::optional<SignalId> Precedence::signalBehind(SemaphoreId id, std::uint64_t value) const {
  const Semaphore& semaphore = timeline_->semaphores[id];
  if (value <= semaphore.initial || (semaphore.external && outsideRunsAhead_)) return std::nullopt;
  const std::span<const SignalId> signals = signalsOf(id);
  const auto valueOf = [&](SignalId signal) { return timeline_->signals[signal].value; };
  // Most semaphores count in ones, which saves the search.
  if (const std::uint64_t guess = value - semaphore.initial - 1;
      guess < signals.size() && valueOf(signals[guess]) == value &&
      (guess == 0 || valueOf(signals[guess - 1]) < value)) {
    return signals[guess];
  }
  const auto reaching = std::ranges::lower_bound(signals, value, {}, valueOf);
  if (reaching != signals.end() && (!semaphore.external || valueOf(*reaching) == value)) {
    return *reaching;
  }
  if (!semaphore.external || reaching == signals.begin()) return std::nullopt;
  const SignalId below = *std::prev(reaching);
  return valueOf(below) > semaphore.initial ? std::optional(below) : std::nullopt;
}

bool Precedence::needsOutside(WaitId id) const {
  const Timepoint& wait = timeline_->waits[id];
  const Semaphore& semaphore = timeline_->semaphores[wait.semaphore];
  if (!semaphore.external || wait.value <= semaphore.initial) return false;
  const auto signal = signalBehind(wait.semaphore, wait.value);
  return !signal || timeline_->signals[*signal].value != wait.value;
}

void Precedence::addLinks() {
  const Timeline& timeline = *timeline_;
  std::vector<graph::Edge> edges;
  edges.reserve(timeline.ops.size() + timeline.waits.size());
  links_.reserve(edges.capacity());
  const auto add = [&](Link link) {
    links_.push_back(link);
    edges.push_back({eventOf(link.from), eventOf(link.to)});
  };
  for (const OpId op : timeline.ops.ids()) {
    if (const auto previous = previousInOrder(op)) add({Link::Kind::QueueOrder, *previous, op});
    for (const WaitId id : timeline.ops[op].waits) {
      const Timepoint& wait = timeline.waits[id];
      const Semaphore& semaphore = timeline.semaphores[wait.semaphore];
      if (const auto signal = signalBehind(wait.semaphore, wait.value)) {
        add({Link::Kind::Wait, timeline.signals[*signal].op, op, id});
      } else if (wait.value > semaphore.initial && !semaphore.external) {
        unsatisfiable_.push_back(id);
      }
    }
  }
  for (const std::vector<Event>& rounds : rounds_) {
    for (std::size_t round = 1; round < rounds.size(); ++round) {
      add({Link::Kind::RoundOrder, opsOf(rounds[round - 1]).front(), opsOf(rounds[round]).front()});
    }
  }
  forward_ = graph::Digraph(eventCount_, edges);
  for (graph::Edge& edge : edges) std::swap(edge.from, edge.to);
  backward_ = graph::Digraph(eventCount_, edges);
}

std::vector<bool> Precedence::blockedEvents() const {
  std::vector<bool> blocked(eventCount_);
  for (const WaitId wait : unsatisfiable_) blocked[eventOf(timeline_->waits[wait].op)] = true;
  for (const CollectiveId id : rounds_.ids()) {
    for (const Event round : rounds_[id]) {
      if (opsOf(round).size() < timeline_->collectives[id].members.size()) blocked[round] = true;
    }
  }
  return blocked;
}

// A depth-first search over predecessors. An event is ranked as it is left, unless a predecessor
// has no rank by then: that one is blocked, or is still on the stack and so closes a cycle.
void Precedence::rankEvents() {
  constexpr std::uint32_t kUnranked = std::numeric_limits<std::uint32_t>::max();
  const std::vector<bool> blocked = blockedEvents();
  std::vector<bool> entered(eventCount_);
  std::vector<std::pair<Event, std::span<const Event>>> stack;
  const auto enter = [&](Event event) {
    if (entered[event]) return;
    entered[event] = true;
    stack.emplace_back(event, backward_.successors(event));
  };
  const auto isRanked = [&](Event event) { return ranks_[event] != kUnranked; };
  ranks_.assign(eventCount_, kUnranked);
  order_.reserve(eventCount_);
  for (Event root = 0; root < eventCount_; ++root) {
    enter(root);
    while (!stack.empty()) {
      auto& [event, unvisited] = stack.back();
      if (!unvisited.empty()) {
        const Event predecessor = unvisited.front();
        unvisited = unvisited.subspan(1);
        enter(predecessor);
        continue;
      }
      if (!blocked[event] && std::ranges::all_of(backward_.successors(event), isRanked)) {
        ranks_[event] = static_cast<std::uint32_t>(order_.size());
        order_.push_back(event);
      }
      stack.pop_back();
    }
  }
}

}  // namespace causalcheck::timeline
