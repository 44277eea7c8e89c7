#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/analysis/timeline/precedence.h"
#include "causalcheck/causal/clock.h"

namespace causalcheck::timeline {

/// How many chains get an entry in the clocks.
struct ClockWidth {
  /// For the busiest in-order queues.
  std::size_t queues = 0;
  /// For work on out-of-order queues.
  std::size_t lanes = 0;

  /// As wide as a few hundred megabytes of clocks allow.
  static ClockWidth fitting(const Precedence& precedence);
};

/// Splits the events that run into chains, in each of which every event follows the one before.
///
/// An in-order queue is one chain. An out-of-order queue becomes as many as it needs, since one
/// epoch for the whole queue would hide races. The first chains are *tracked*: every event has a
/// dense clock over them. There may be a chain per event, so the others have no entry.
///
/// Clocks are most of the memory, so an event with a few predecessors whose clocks are stored has
/// none stored itself, and is answered from theirs.
class ChainClocks {
 public:
  ChainClocks(const Precedence& precedence, ClockWidth width);

  /// The event's chain, and its place in it.
  causal::Stamp stampOf(Event event) const { return stamps_[event]; }
  /// The entry for the event's own chain may lag behind. The result may lie in `scratch`.
  std::span<const causal::Epoch> clockOf(Event event, std::vector<causal::Epoch>& scratch) const;
  bool isTracked(causal::Agent chain) const { return chain < trackedCount_; }
  causal::Agent chainCount() const { return chainCount_; }

  /// Whether `earlier` is `later` or comes before it, if the chains and clocks can tell.
  std::optional<bool> reaches(Event earlier, Event later) const {
    const causal::Stamp stamp = stamps_[earlier];
    if (stamp.agent == stamps_[later].agent) return stamp.epoch <= stamps_[later].epoch;
    if (!isTracked(stamp.agent)) return std::nullopt;
    if (!derived_[later]) return storedKnows(later, stamp);
    return std::ranges::any_of(predecessors_->successors(later),
                               [&](Event predecessor) { return storedKnows(predecessor, stamp); });
  }

 private:
  class Builder;

  bool storedKnows(Event event, causal::Stamp stamp) const {
    if (stamp.agent == stamps_[event].agent) return stamp.epoch <= stamps_[event].epoch;
    return stamp.agent < clocks_[event].size() && clocks_[event][stamp.agent] >= stamp.epoch;
  }
  void joinPredecessors(Event event, std::span<causal::Epoch> clock) const;

  const graph::Digraph* predecessors_;
  /// How many of the tracked chains are in use.
  std::size_t width_ = 0;
  causal::Agent trackedCount_ = 0;
  causal::Agent chainCount_ = 0;
  std::vector<causal::Stamp> stamps_;
  /// Empty for an event that is `derived_`.
  std::vector<std::span<const causal::Epoch>> clocks_;
  std::vector<bool> derived_;
  std::vector<std::vector<causal::Epoch>> blocks_;
};

}  // namespace causalcheck::timeline
