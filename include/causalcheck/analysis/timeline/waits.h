#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "causalcheck/analysis/timeline/frontier_sweep.h"

namespace causalcheck::timeline {

/// Waits whose signal comes before their op anyway. They can all be dropped together: of two that
/// excuse each other, only the later is here.
struct RedundantWaits {
  IdVector<WaitId, bool> contains;
  /// False if some waits cost too much to decide, and were left out.
  bool complete = true;
};
RedundantWaits findRedundantWaits(Ordering& ordering);

/// What a runtime that tracks frontiers has to do about a wait.
struct Resolution {
  enum class Kind : std::uint8_t { AlreadyReached, Elided, DeviceBarrier, HostDeferral };
  Kind kind = Kind::AlreadyReached;
  std::optional<OpId> signaller;
  /// For a device barrier: the queues to wait for, and up to which op.
  causal::Frontier barriers;
  /// For a host deferral: why a barrier will not do.
  std::string reason;

  bool isDroppable() const { return kind == Kind::AlreadyReached || kind == Kind::Elided; }
};

/// `sweep` is over queues. The wait's op must run, and must not be released yet.
Resolution resolveWait(const Precedence& precedence, FrontierSweep& sweep,
                       const RedundantWaits& redundant, WaitId id);

}  // namespace causalcheck::timeline
