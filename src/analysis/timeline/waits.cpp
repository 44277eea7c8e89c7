#include "causalcheck/analysis/timeline/waits.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace causalcheck::timeline {
namespace {

/// Each wait adds to a shared allowance of search steps, so the total stays linear.
constexpr std::uint64_t kRedundancySteps = 1'000'000;
constexpr std::uint64_t kRedundancyStepsPerWait = 32;

causal::Axis placeOf(const Timeline& timeline, const Axes& axes, causal::Axis axis) {
  if (const auto given = axes.explicitAxisOf(axis)) return given->axis;
  return {timeline.session.value_or(0), timeline.machine,
          axes.queueAt(axis) ? causal::Domain::Queue : causal::Domain::Collective, 0};
}

/// Empty if a device barrier on `waiter` can watch `axis`.
std::string obstacleToBarrier(const Timeline& timeline, const Axes& axes, QueueId waiter,
                              causal::Axis axis) {
  const causal::Axis here = placeOf(timeline, axes, Axes::of(waiter));
  const causal::Axis there = placeOf(timeline, axes, axis);
  const std::string_view name = axes.nameOf(axis);
  if (there.domain() == causal::Domain::Collective)
    return fmt::format("`{}` is a collective", name);
  if (there.domain() != causal::Domain::Queue) return fmt::format("`{}` is no device queue", name);
  if (there.machine() != here.machine()) return fmt::format("`{}` is on another machine", name);
  if (timeline.session && there.session() != *timeline.session) {
    return fmt::format("`{}` is of another session", name);
  }
  return {};
}

causal::Frontier missingEntries(const Precedence& precedence, FrontierSweep& sweep, OpId waiter,
                                OpId signaller) {
  const Timeline& timeline = precedence.timeline();
  causal::Frontier needed = sweep.at(precedence.eventOf(signaller));
  // On an out-of-order queue the signaller may lie beyond its own frontier.
  const causal::FrontierEntry own{Axes::of(timeline.ops[signaller].queue),
                                  precedence.positionOf(signaller)};
  causal::merge(needed, {&own, 1});
  const auto previous = precedence.previousInOrder(waiter);
  if (!previous) return needed;
  return causal::findUndominated(sweep.at(precedence.eventOf(*previous)), needed).entries;
}

}  // namespace

RedundantWaits findRedundantWaits(Ordering& ordering) {
  const Precedence& precedence = ordering.precedence();
  RedundantWaits redundant{IdVector<WaitId, bool>(ordering.timeline().waits.size())};
  const auto isOptional = [&](const Link& link) {
    return link.kind == Link::Kind::Wait && !precedence.needsOutside(link.wait);
  };
  std::vector<Event> linkedTo(precedence.eventCount(), precedence.eventCount());
  std::uint64_t steps = kRedundancySteps;
  for (const Event event : precedence.order()) {
    const std::span<const Event> sources = precedence.backward().successors(event);
    if (sources.size() < 2) continue;
    const std::span<const graph::EdgeIndex> edges = precedence.backward().edgesFrom(event);
    for (std::size_t at = 0; at < edges.size(); ++at) {
      if (!isOptional(precedence.link(edges[at]))) linkedTo[sources[at]] = event;
    }
    for (std::size_t at = 0; at < edges.size(); ++at) {
      const Link& link = precedence.link(edges[at]);
      if (!isOptional(link)) continue;
      steps += kRedundancyStepsPerWait;
      const bool repeated = std::exchange(linkedTo[sources[at]], event) == event;
      const auto implied = repeated ? true : ordering.reachesIndirectly(sources[at], event, steps);
      redundant.contains[link.wait] = implied.value_or(false);
      redundant.complete &= implied.has_value();
    }
  }
  return redundant;
}

Resolution resolveWait(const Precedence& precedence, FrontierSweep& sweep,
                       const RedundantWaits& redundant, WaitId id) {
  using Kind = Resolution::Kind;
  const Timeline& timeline = precedence.timeline();
  const Timepoint& wait = timeline.waits[id];
  if (precedence.needsOutside(id)) {
    return {.kind = Kind::HostDeferral, .reason = "the value comes from outside the design"};
  }
  const auto signal = precedence.signalBehind(wait.semaphore, wait.value);
  if (!signal) return {.kind = Kind::AlreadyReached};
  const OpId signaller = timeline.signals[*signal].op;
  const auto deferred = [&](std::string reason) {
    return Resolution{Kind::HostDeferral, signaller, {}, std::move(reason)};
  };
  if (redundant.contains[id]) return {Kind::Elided, signaller};
  if (signaller > wait.op) return deferred("the signal is not submitted yet");
  if (timeline.semaphores[wait.semaphore].external) return deferred("the semaphore is external");

  const QueueId queue = timeline.ops[wait.op].queue;
  std::string obstacle = obstacleToBarrier(timeline, sweep.axes(), queue, Axes::of(queue));
  causal::Frontier missing = missingEntries(precedence, sweep, wait.op, signaller);
  for (auto entry = missing.begin(); obstacle.empty() && entry != missing.end(); ++entry) {
    obstacle = obstacleToBarrier(timeline, sweep.axes(), queue, entry->axis);
  }
  if (!obstacle.empty()) return deferred(std::move(obstacle));
  return {missing.empty() ? Kind::Elided : Kind::DeviceBarrier, signaller, std::move(missing)};
}

}  // namespace causalcheck::timeline
