#include "causalcheck/analysis/timeline/ordering.h"

#include <algorithm>
#include <utility>

namespace causalcheck::timeline {
namespace {

Budget searchBudget(const Precedence& precedence) {
  constexpr std::uint64_t kSteps = 200'000'000;
  constexpr std::uint64_t kStepsPerLink = 300;
  return {kSteps + kStepsPerLink * precedence.forward().edgeCount(),
          "the search for paths between ops used up its budget"};
}

}  // namespace

Ordering::Ordering(const Precedence& precedence)
    : Ordering(precedence, ClockWidth::fitting(precedence)) {}

Ordering::Ordering(const Precedence& precedence, ClockWidth width)
    : precedence_(&precedence),
      clocks_(precedence, width),
      budget_(searchBudget(precedence)),
      viewerKnows_([this](causal::Stamp stamp) { return viewerKnows(stamp); }) {}

bool Ordering::reaches(Event earlier, Event later) {
  if (precedence_->rank(earlier) > precedence_->rank(later) || !precedence_->runs(later)) {
    return false;
  }
  if (const auto answer = clocks_.reaches(earlier, later)) return *answer;
  std::uint64_t steps = budget_.left();
  const std::optional<bool> answer = search(earlier, later, true, steps);
  budget_.spend(budget_.left() - steps + 1);
  return answer.value_or(false);
}

std::optional<bool> Ordering::reachesIndirectly(Event earlier, Event later, std::uint64_t& steps) {
  constexpr std::size_t kFewPredecessors = 8;
  const std::span<const Event> predecessors = precedence_->backward().successors(later);
  if (predecessors.size() > kFewPredecessors || !clocks_.isTracked(stampOf(earlier).agent)) {
    return search(earlier, later, false, steps);
  }
  return std::ranges::any_of(predecessors, [&](Event other) {
    return other != earlier && clocks_.reaches(earlier, other) == true;
  });
}

void Ordering::start(Side& side, Event event) {
  side.eventMarks.resize(precedence_->eventCount());
  side.chainMarks.resize(clocks_.chainCount());
  side.reached.assign(1, event);
  side.expanded = 0;
  side.neighbours = {};
}

template <bool Forward>
std::optional<bool> Ordering::step(Event earlier, Event later, bool direct) {
  Side& side = Forward ? fromEarlier_ : fromLater_;
  const Side& other = Forward ? fromLater_ : fromEarlier_;
  const graph::Digraph& graph = Forward ? precedence_->forward() : precedence_->backward();
  while (side.neighbours.empty()) {
    if (side.expanded == side.reached.size()) return false;
    side.neighbours = graph.successors(side.reached[side.expanded++]);
  }
  const Event event = side.neighbours.front();
  side.neighbours = side.neighbours.subspan(1);

  // What is left to show, if the path leads through `event`.
  const Event from = Forward ? event : earlier;
  const Event to = Forward ? later : event;
  if (from == to && !direct && side.expanded == 1) return std::nullopt;
  if (precedence_->rank(from) > precedence_->rank(to)) return std::nullopt;
  if (const auto answer = clocks_.reaches(from, to)) return *answer ? answer : std::nullopt;
  if (std::exchange(side.eventMarks[event], search_) == search_) return std::nullopt;

  const auto [chain, epoch] = stampOf(event);
  const auto passes = [ours = epoch](causal::Epoch mark) {
    return Forward ? ours <= mark : ours >= mark;
  };
  if (const auto met = other.chainMarks[chain]; met.search == search_ && passes(met.epoch)) {
    return true;
  }
  auto& mark = side.chainMarks[chain];
  if (mark.search != search_ || passes(mark.epoch)) mark = {search_, epoch};
  side.reached.push_back(event);
  return std::nullopt;
}

std::optional<bool> Ordering::search(Event earlier, Event later, bool direct,
                                     std::uint64_t& steps) {
  if (++search_ == 0) {
    fromEarlier_ = fromLater_ = {};
    search_ = 1;
  }
  start(fromEarlier_, earlier);
  start(fromLater_, later);
  for (; steps > 0; --steps) {
    if (const auto answer = step<true>(earlier, later, direct)) return answer;
    if (const auto answer = step<false>(earlier, later, direct)) return answer;
  }
  return std::nullopt;
}

causal::Viewpoint Ordering::viewpointOf(Event event) {
  viewer_ = event;
  const std::span<const Event> predecessors = precedence_->backward().successors(event);
  return {.clock = clocks_.clockOf(event, viewerClock_),
          .self = stampOf(event).agent,
          .beyond = &viewerKnows_,
          .source = stampOf(predecessors.size() == 1 ? predecessors.front() : event)};
}

bool Ordering::viewerKnows(causal::Stamp stamp) {
  if (clocks_.isTracked(stamp.agent)) return false;
  const std::span<const Event> order = precedence_->order();
  if (!ranksOnChain_) {
    ranksOnChain_.emplace(order.size(), clocks_.chainCount(),
                          [&](std::uint32_t rank) { return stampOf(order[rank]).agent; });
  }
  return reaches(order[(*ranksOnChain_)[stamp.agent][stamp.epoch - 1]], viewer_);
}

}  // namespace causalcheck::timeline
