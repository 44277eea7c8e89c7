#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace causalcheck::causal {

/// Something whose work finishes in order: a queue, a thread, a DMA channel, a thread's groups of
/// asynchronous copies. Number agents from 0 without large gaps, as clocks are indexed by them.
using Agent = std::uint32_t;
/// Counts an agent's steps from 1. Knowing epoch N means knowing that steps 1 to N have finished.
using Epoch = std::uint32_t;

/// One step of one agent.
struct Stamp {
  Agent agent = 0;
  Epoch epoch = 0;
  bool operator==(const Stamp&) const = default;
};

/// Where one position stands relative to another. `Before` means that it knows strictly less.
enum class Order : std::uint8_t { Equal, Before, After, Concurrent };

constexpr Order orderOf(bool aheadSomewhere, bool behindSomewhere) {
  if (aheadSomewhere) return behindSomewhere ? Order::Concurrent : Order::After;
  return behindSomewhere ? Order::Before : Order::Equal;
}

/// Keeps the larger epoch per agent. `target` must be at least as long as `source`.
void join(std::span<Epoch> target, std::span<const Epoch> source);
/// Agents past the end of a span count as 0.
Order compare(std::span<const Epoch> a, std::span<const Epoch> b);

/// How far each agent is known to have run: a dense vector clock that grows on demand.
///
/// To publish its work, an agent joins its clock into that of a lock or barrier and then ticks, so
/// that its later work is not published too. To acquire, it joins the other way.
class Clock {
 public:
  Clock() = default;
  explicit Clock(std::size_t agentCount) : epochs_(agentCount) {}

  Epoch operator[](Agent agent) const { return agent < epochs_.size() ? epochs_[agent] : 0; }
  bool knows(Stamp stamp) const { return (*this)[stamp.agent] >= stamp.epoch; }
  std::span<const Epoch> epochs() const { return epochs_; }

  /// Raises one agent's epoch; it never lowers it.
  void learn(Stamp stamp) {
    if (stamp.agent >= epochs_.size()) epochs_.resize(std::size_t{stamp.agent} + 1);
    if (epochs_[stamp.agent] < stamp.epoch) epochs_[stamp.agent] = stamp.epoch;
  }
  /// Starts the agent's next step. The caller's budget must keep an agent below 2^32 steps.
  Stamp tick(Agent agent) {
    const Stamp next{agent, (*this)[agent] + 1};
    learn(next);
    return next;
  }
  /// {4} with {2, 1} is {4, 1}.
  void join(const Clock& other) {
    if (epochs_.size() < other.epochs_.size()) epochs_.resize(other.epochs_.size());
    causal::join(epochs_, other.epochs_);
  }
  /// Forgets everything, and keeps the memory.
  void clear() { epochs_.clear(); }

  Order compare(const Clock& other) const { return causal::compare(epochs_, other.epochs_); }
  /// True if no agent is behind `other`. A partial order: both directions can be false.
  bool covers(const Clock& other) const {
    const Order order = compare(other);
    return order == Order::Equal || order == Order::After;
  }
  bool operator==(const Clock& other) const { return compare(other) == Order::Equal; }

 private:
  std::vector<Epoch> epochs_;
};

}  // namespace causalcheck::causal
