#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/analysis/timeline/groups.h"
#include "causalcheck/graph/digraph.h"
#include "causalcheck/model/timeline.h"

namespace causalcheck::timeline {

/// One piece of work: an op, or the ops of one round of a collective. Numbered by submission.
using Event = graph::Node;

/// Why `to` cannot finish before `from`.
struct Link {
  enum class Kind : std::uint8_t {
    /// They are on one in-order queue.
    QueueOrder,
    /// They are successive rounds of one collective.
    RoundOrder,
    Wait,
    /// They are in one round of a collective. Only explanations have such links.
    SameRound,
  };
  Kind kind = Kind::QueueOrder;
  OpId from;
  OpId to;
  /// Only for `Wait`.
  WaitId wait;
};

/// The happens-before graph of a timeline, which must outlive it.
///
/// If the graph has no cycle and each semaphore's signals are ordered by their values, then the
/// executions of the timeline are exactly the orders that respect the graph.
class Precedence {
 public:
  explicit Precedence(const Timeline& timeline);

  /// What is left of the order if outside code may raise an external semaphore past a signal that
  /// the design has yet to give. It keeps `order()`. Nothing if no wait or claim could tell.
  std::optional<Precedence> withOutsideRunningAhead() const;
  bool outsideRunsAhead() const { return outsideRunsAhead_; }

  const Timeline& timeline() const { return *timeline_; }
  std::uint32_t eventCount() const { return eventCount_; }
  Event eventOf(OpId op) const { return eventOf_[op]; }
  Event eventOf(AccessId access) const { return eventOf(timeline_->accesses[access].op); }
  Event eventOf(SignalId signal) const { return eventOf(timeline_->signals[signal].op); }
  std::span<const OpId> opsOf(Event event) const { return opsOfEvent_[event]; }

  std::span<const OpId> opsOn(QueueId queue) const { return opsOnQueue_[queue.index()]; }
  /// Counts the ops of a queue from 1.
  std::uint32_t positionOf(OpId op) const { return positions_[op]; }
  /// The op ahead of this one, if their queue is in order.
  std::optional<OpId> previousInOrder(OpId op) const {
    if (timeline_->queueOf(op).order != QueueOrder::InOrder || positionOf(op) == 1) return {};
    return opsOn(timeline_->ops[op].queue)[positionOf(op) - 2];
  }
  /// Ascending.
  std::span<const Event> roundsOf(CollectiveId collective) const { return rounds_[collective]; }

  /// By value, and then by submission.
  std::span<const SignalId> signalsOf(SemaphoreId semaphore) const {
    return signals_[semaphore.index()];
  }
  /// The signal that is known to have fired once the semaphore has reached `value`: the lowest that
  /// reaches it, or on an external semaphore the highest that does not pass it, unless the
  /// outside runs ahead.
  std::optional<SignalId> signalBehind(SemaphoreId id, std::uint64_t value) const;
  /// True if only code outside the design can be relied on to release the wait.
  bool needsOutside(WaitId id) const;
  std::span<const WaitId> unsatisfiableWaits() const { return unsatisfiable_; }

  /// An edge's index is that of its link, in both graphs.
  const graph::Digraph& forward() const { return forward_; }
  const graph::Digraph& backward() const { return backward_; }
  const Link& link(graph::EdgeIndex edge) const { return links_[edge]; }

  /// The events that ever run, each after its predecessors and otherwise as they were submitted.
  std::span<const Event> order() const { return order_; }
  /// The place in `order()`. Events that never run come after all others.
  std::uint32_t rank(Event event) const { return ranks_[event]; }
  bool runs(Event event) const { return ranks_[event] < order_.size(); }
  bool allRun() const { return order_.size() == eventCount_; }

 private:
  void numberEvents();
  void sortSignals();
  void addLinks();
  std::vector<bool> blockedEvents() const;
  void rankEvents();

  const Timeline* timeline_;
  bool outsideRunsAhead_ = false;
  std::uint32_t eventCount_ = 0;
  IdVector<OpId, Event> eventOf_;
  IdVector<OpId, std::uint32_t> positions_;
  Groups<OpId> opsOfEvent_;
  Groups<OpId> opsOnQueue_;
  IdVector<CollectiveId, std::vector<Event>> rounds_;
  Groups<SignalId> signals_;
  std::vector<WaitId> unsatisfiable_;
  std::vector<Link> links_;
  graph::Digraph forward_;
  graph::Digraph backward_;
  std::vector<Event> order_;
  std::vector<std::uint32_t> ranks_;
};

}  // namespace causalcheck::timeline
