#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/aie/engine/code.h"

namespace causalcheck::aie::engine {

/// The words of one packet that are in a queue. Data without a header is one endless packet.
struct Frame {
  TreeId tree;
  bool header = false;
  /// The last payload word carries TLAST.
  bool last = false;
  std::int64_t payload = 0;
  bool operator==(const Frame&) const = default;
};

/// Invariant: slots that are not in use hold 0, so that equal states compare equal.
struct State {
  std::vector<std::int64_t> slots;
  std::vector<std::vector<Frame>> frames;

  bool operator==(const State&) const = default;
  /// Equal states, and only those, give equal bytes.
  std::string pack() const;
  /// The state must have the shape of the one that was packed.
  void unpack(std::string_view bytes);
};

// Where an agent keeps what, counted from its first slot.

struct ProgramSlots {
  enum : Slot { kInstruction, kWordsLeft, kDispatchesLeft, kCount };
};

struct ChannelSlots {
  enum : Slot {
    kPhase,
    kDescriptor,
    kWordsLeft,
    kRunsLeft,
    /// The number of the run, where it moves the addresses that are followed.
    kRun,
    kTokensPending,
    kTokensDelivered,
    kQueued,
    /// The queued tasks follow, the running one first.
    kTasks,
  };
};
struct Phase {
  enum : std::int64_t { kIdle, kAcquire, kHeader, kMove, kRelease };
};

struct ArbiterSlots {
  enum : Slot {
    /// The tree of the packet that holds it, plus 1.
    kHolder,
    kLeg,
    /// The packet's TLAST has yet to enter the stage.
    kFeeding,
    kCount,
  };
};

}  // namespace causalcheck::aie::engine
