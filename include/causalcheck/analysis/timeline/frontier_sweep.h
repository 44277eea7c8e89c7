#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/analysis/timeline/ordering.h"
#include "causalcheck/causal/frontier.h"

namespace causalcheck::timeline {

/// The axes of computed frontiers. Since not every queue has an explicit axis, they are numbered.
class Axes {
 public:
  enum class Basis : std::uint8_t {
    /// The queues and then the collectives. Epoch N means that the first N ops or rounds have all
    /// finished, so on an out-of-order queue it stops before the first op that may still run.
    Queues,
    /// The highest value that is known to be reached.
    Semaphores,
  };

  Axes(const Timeline& timeline, Basis basis) : timeline_(&timeline), basis_(basis) {}

  Basis basis() const { return basis_; }
  std::size_t size() const;
  static causal::Axis of(QueueId queue) { return causal::Axis(queue.index()); }
  static causal::Axis of(SemaphoreId semaphore) { return causal::Axis(semaphore.index()); }
  causal::Axis of(CollectiveId collective) const {
    return causal::Axis(timeline_->queues.size() + collective.index());
  }
  std::optional<QueueId> queueAt(causal::Axis axis) const;
  std::optional<CollectiveId> collectiveAt(causal::Axis axis) const;
  std::string_view nameOf(causal::Axis axis) const;
  std::optional<ExplicitAxis> explicitAxisOf(causal::Axis axis) const;

  /// "{dma: 1, gpu: 3}", cut short after `mostEntries`.
  std::string describe(causal::FrontierView frontier, std::size_t mostEntries = 12) const;

 private:
  const Timeline* timeline_;
  Basis basis_;
};

/// Computes the frontier of each event that runs, as it stands once the event has finished.
///
/// All frontiers together can be quadratic in size, so it keeps only those that are still needed.
/// Its functions throw `BudgetSpent`.
class FrontierSweep {
 public:
  FrontierSweep(Ordering& ordering, Axes::Basis basis);

  const Axes& axes() const { return axes_; }
  /// Valid until the event and all its successors are released.
  const causal::Frontier& at(Event event);
  void release(Event event);
  /// For visiting events by rank, instead of `release`: releases all that rank lower.
  const causal::Frontier& advanceTo(Event event);

 private:
  causal::Frontier inherited(Event event);
  void addOwnWork(Event event, causal::Frontier& frontier) const;
  void extendPrefixes(Event event, causal::Frontier& frontier);
  void dropUse(Event event);

  Ordering* ordering_;
  const Precedence* precedence_;
  Axes axes_;
  Budget budget_;
  std::vector<causal::Frontier> frontiers_;
  std::vector<std::uint32_t> usesLeft_;
  std::size_t entriesHeld_ = 0;
  std::uint32_t computed_ = 0;
  std::uint32_t released_ = 0;
};

}  // namespace causalcheck::timeline
