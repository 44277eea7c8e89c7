#pragma once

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
class ChainClocks {
 public:
  ChainClocks(const Precedence& precedence, ClockWidth width);

  /// The event's chain, and its place in it.
  causal::Stamp stampOf(Event event) const { return stamps_[event]; }
  /// The entry for the event's own chain may lag behind.
  std::span<const causal::Epoch> clockOf(Event event) const { return clocks_[event]; }
  bool isTracked(causal::Agent chain) const { return chain < trackedCount_; }
  causal::Agent chainCount() const { return chainCount_; }

  /// Whether `earlier` is `later` or comes before it, if the chains and clocks can tell.
  std::optional<bool> reaches(Event earlier, Event later) const {
    const causal::Stamp stamp = stamps_[earlier];
    if (stamp.agent == stamps_[later].agent) return stamp.epoch <= stamps_[later].epoch;
    if (!isTracked(stamp.agent)) return std::nullopt;
    return stamp.agent < clocks_[later].size() && clocks_[later][stamp.agent] >= stamp.epoch;
  }

 private:
  class Builder;

  causal::Agent trackedCount_ = 0;
  causal::Agent chainCount_ = 0;
  std::vector<causal::Stamp> stamps_;
  std::vector<std::span<const causal::Epoch>> clocks_;
  std::vector<std::vector<causal::Epoch>> blocks_;
};

}  // namespace causalcheck::timeline
