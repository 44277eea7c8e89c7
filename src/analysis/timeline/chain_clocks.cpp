#include "causalcheck/analysis/timeline/chain_clocks.h"

#include <algorithm>

namespace causalcheck::timeline {

using causal::Agent;
using causal::Epoch;
using causal::Stamp;

ClockWidth ClockWidth::fitting(const Precedence& precedence) {
  constexpr std::size_t kEpochsForQueues = std::size_t{64} << 20U;
  const std::size_t affordable = kEpochsForQueues / (precedence.eventCount() + std::size_t{1});
  return {.queues = std::clamp<std::size_t>(affordable, 64, 256), .lanes = 64};
}

/// Chains are numbered: tracked queues, lanes, other in-order queues, other out-of-order work.
class ChainClocks::Builder {
 public:
  Builder(const Precedence& precedence, ChainClocks& result)
      : precedence_(precedence), timeline_(precedence.timeline()), result_(result) {}

  void build(ClockWidth width) {
    numberQueues(width);
    result_.stamps_.resize(precedence_.eventCount());
    result_.clocks_.resize(precedence_.eventCount());
    result_.derived_.resize(precedence_.eventCount());
    for (const Event event : precedence_.order()) place(event);
    result_.chainCount_ = static_cast<Agent>(lengths_.size());
  }

 private:
  static constexpr std::size_t kBlockEpochs = std::size_t{1} << 14U;

  void numberQueues(ClockWidth width) {
    std::vector<QueueId> inOrder;
    for (const QueueId queue : timeline_.queues.ids()) {
      if (timeline_.queues[queue].order == QueueOrder::InOrder) inOrder.push_back(queue);
    }
    std::ranges::stable_sort(inOrder, std::greater{},
                             [&](QueueId queue) { return precedence_.opsOn(queue).size(); });
    firstLane_ = static_cast<Agent>(std::min(width.queues, inOrder.size()));
    result_.width_ = firstLane_;
    result_.trackedCount_ = firstLane_ + static_cast<Agent>(width.lanes);
    chainOfQueue_.resize(timeline_.queues.size());
    for (Agent number = 0; number < inOrder.size(); ++number) {
      chainOfQueue_[inOrder[number]] = number < firstLane_ ? number : number + width.lanes;
    }
    lengths_.resize(inOrder.size() + width.lanes);
  }

  QueueId queueOf(Event event) const {
    return timeline_.ops[precedence_.opsOf(event).front()].queue;
  }

  void place(Event event) {
    std::optional<Agent> chain = chainOfQueue_[queueOf(event)];
    // Nothing comes after such an event, so it would end for good any chain that it joined.
    if (!chain && precedence_.forward().successors(event).empty()) chain = newChain();
    if (!chain) chain = chainToContinue(event, firstLane_, result_.trackedCount_);
    setClock(event, chain);
    if (!chain) chain = freeLane(event);
    if (!chain) chain = chainToContinue(event, result_.trackedCount_, lengths_.size());
    if (!chain) chain = newChain();
    result_.stamps_[event] = {*chain, ++lengths_[*chain]};
    if (*chain >= firstLane_ && result_.isTracked(*chain)) {
      laneNeededUntil_[*chain - firstLane_] = lastSuccessorRank(event);
    }
  }

  Agent newChain() {
    lengths_.push_back(0);
    return static_cast<Agent>(lengths_.size() - 1);
  }

  /// The oldest chain in the range that ends in a predecessor on the same queue.
  std::optional<Agent> chainToContinue(Event event, Agent first, std::size_t last) const {
    std::optional<Agent> oldest;
    for (const Event predecessor : precedence_.backward().successors(event)) {
      const auto [chain, epoch] = result_.stamps_[predecessor];
      if (chain < first || chain >= oldest.value_or(last) || epoch != lengths_[chain]) continue;
      if (queueOf(predecessor) == queueOf(event)) oldest = chain;
    }
    return oldest;
  }

  /// A lane whose last event comes before this one and has no other successor left, or a new one.
  std::optional<Agent> freeLane(Event event) {
    const std::span<const Epoch> clock = result_.clockOf(event, scratch_);
    for (Agent chain = firstLane_; chain < clock.size(); ++chain) {
      if (clock[chain] == lengths_[chain] &&
          laneNeededUntil_[chain - firstLane_] <= precedence_.rank(event)) {
        return chain;
      }
    }
    const auto unused = static_cast<Agent>(width());
    if (!result_.isTracked(unused)) return std::nullopt;
    laneNeededUntil_.push_back(0);
    ++result_.width_;
    return unused;
  }

  std::uint32_t lastSuccessorRank(Event event) const {
    std::uint32_t last = 0;
    for (const Event successor : precedence_.forward().successors(event)) {
      last = std::max(last, precedence_.rank(successor));
    }
    return last;
  }

  std::size_t width() const { return result_.width_; }

  void setClock(Event event, std::optional<Agent> chain) {
    constexpr std::size_t kMostToDeriveFrom = 4;
    const std::span<const Event> predecessors = precedence_.backward().successors(event);
    if (predecessors.empty()) return;
    const bool allStored = std::ranges::none_of(
        predecessors, [&](Event predecessor) -> bool { return result_.derived_[predecessor]; });
    const Agent firstChain = result_.stamps_[predecessors.front()].agent;
    if (!allStored || predecessors.size() > kMostToDeriveFrom) {
      const std::span<Epoch> clock = newClock();
      result_.joinPredecessors(event, clock);
      result_.clocks_[event] = clock;
    } else if (predecessors.size() == 1 &&
               (firstChain == chain || !result_.isTracked(firstChain))) {
      result_.clocks_[event] = result_.clocks_[predecessors.front()];
    } else {
      result_.derived_[event] = true;
    }
  }

  std::span<Epoch> newClock() {
    if (spare_.size() < width()) spare_ = result_.blocks_.emplace_back(kBlockEpochs + width());
    const std::span<Epoch> clock = spare_.first(width());
    spare_ = spare_.subspan(width());
    return clock;
  }

  const Precedence& precedence_;
  const Timeline& timeline_;
  ChainClocks& result_;
  Agent firstLane_ = 0;
  IdVector<QueueId, std::optional<Agent>> chainOfQueue_;
  std::vector<Epoch> lengths_;
  /// For each lane in use, the rank of the last successor of its last event.
  std::vector<std::uint32_t> laneNeededUntil_;
  std::span<Epoch> spare_;
  std::vector<Epoch> scratch_;
};

ChainClocks::ChainClocks(const Precedence& precedence, ClockWidth width)
    : predecessors_(&precedence.backward()) {
  Builder(precedence, *this).build(width);
}

std::span<const Epoch> ChainClocks::clockOf(Event event, std::vector<Epoch>& scratch) const {
  if (!derived_[event]) return clocks_[event];
  scratch.assign(width_, 0);
  joinPredecessors(event, scratch);
  return scratch;
}

void ChainClocks::joinPredecessors(Event event, std::span<Epoch> clock) const {
  const auto joinStored = [&](Event source) {
    causal::join(clock, clocks_[source]);
    if (const Stamp stamp = stamps_[source]; isTracked(stamp.agent)) {
      clock[stamp.agent] = std::max(clock[stamp.agent], stamp.epoch);
    }
  };
  for (const Event predecessor : predecessors_->successors(event)) {
    joinStored(predecessor);
    if (derived_[predecessor])
      std::ranges::for_each(predecessors_->successors(predecessor), joinStored);
  }
}

}  // namespace causalcheck::timeline
