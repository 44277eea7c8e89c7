#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/ptx/program/program.h"

namespace causalcheck::ptx {

/// What some steps can do, as bits.
struct Effects {
  enum Bit : std::uint8_t {
    kAccesses = 1,
    /// Warp operations that order no memory, and so can run on a guess.
    kExchanges = 2,
    kSynchronises = 4,
    /// Synchronisation that goes wrong if a thread has exited early.
    kCountsThreads = 8,
    kWaits = 16,
    kLoops = 32,
    kEvents = kAccesses | kExchanges | kSynchronises | kWaits,
  };
  std::uint32_t bits = 0;

  bool has(std::uint32_t any) const { return (bits & any) != 0; }
};

/// The shape of a program's control flow.
class Flow {
 public:
  struct Block {
    /// Where the threads that part at its last step meet again.
    Pc join = 0;
    /// Of the steps between its last step and `join`.
    Effects region;
    /// Of all that can be reached from its start.
    Effects ahead;
    /// Of the innermost loop around it, without the loops inside that.
    Effects loop;
    /// Lower than that of its successors, except along an edge back into a loop.
    std::uint32_t rank = 0;
    bool inLoop = false;
    /// If its last step can leave a loop: whether it does so by jumping.
    std::optional<bool> leavesByJump;
    /// Counts the blocks that can leave a loop.
    std::uint32_t exitNumber = 0;
  };

  /// Throws `InputError` if the control flow is too tangled.
  explicit Flow(const Program& program);

  const BasicBlocks& blocks() const { return blocks_; }
  const Block& at(Pc pc) const { return facts_[blocks_.blockOf[pc]]; }
  Pc lastOf(graph::Node block) const { return blocks_.starts[block + 1] - 1; }
  /// The blocks whose last step directly decides whether `block` runs.
  std::span<const graph::Node> controllersOf(graph::Node block) const {
    return controllers_.successors(block);
  }
  std::uint32_t loopExitCount() const { return loopExitCount_; }

 private:
  void findJoins(const Program& program);
  void findLoops(const Program& program, const graph::Digraph& predecessors);
  void findEffects(const Program& program, const graph::Digraph& predecessors);

  BasicBlocks blocks_;
  std::vector<Block> facts_;
  graph::Digraph controllers_;
  std::uint32_t loopExitCount_ = 0;
};

/// Turns each branch that leads straight to a trap, as an assertion does, into a `Require`.
void isolateTraps(Program& program);

/// The registers that can still be read, ascending, at each step. Computed when first asked for.
class Liveness {
 public:
  Liveness(const Program& program, const Flow& flow) : program_(program), flow_(flow) {}

  const std::vector<Slot>& at(Pc pc);

 private:
  void solve();

  const Program& program_;
  const Flow& flow_;
  std::vector<std::vector<Slot>> afterBlock_;
  std::unordered_map<Pc, std::vector<Slot>> known_;
};

/// Calls `visit` for each register that the step reads.
template <class Visit>
void forEachRead(const Step& step, const Visit& visit) {
  if (step.guard) visit(*step.guard);
  for (const Source source : step.sources) {
    if (source.slot >= kFirstSlot) visit(source.slot);
  }
}

}  // namespace causalcheck::ptx
