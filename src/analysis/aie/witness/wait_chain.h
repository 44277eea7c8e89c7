#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/aie/witness/replay.h"

namespace causalcheck::aie::engine {

/// Who waits for whom in a deadlock: each agent waits for the next.
struct WaitChain {
  std::vector<AgentId> agents;
  /// The agent that the last one waits for. Otherwise the last is the cause by itself.
  std::optional<std::size_t> loopsTo;

  /// The shortest chain from `stuck`: into a cycle through a contended arbiter if there is one,
  /// else into any cycle, else to an agent that `lostTurn` picks, else to a dead end.
  static WaitChain from(const Machine& machine, AgentId stuck,
                        const std::function<bool(AgentId)>& lostTurn);
};

/// The packets that hold an arbiter, or wait in its ports.
std::vector<TreeId> packetsAt(const Machine& machine, AgentId arbiter);

/// Appends a step for each wait, with lock values and word counts, and draws them on the array.
void addWaits(const Replay& replay, const WaitChain& chain, Finding& finding);

}  // namespace causalcheck::aie::engine
