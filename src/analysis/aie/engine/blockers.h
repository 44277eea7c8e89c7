#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/aie/engine/machine.h"

namespace causalcheck::aie::engine {

/// The agents that a blocked agent waits for, those that have ended included. Free arbiters are
/// passed over: a receiver waits for whatever keeps the next packet from it.
std::vector<AgentId> blockersOf(const Machine& machine, AgentId agent);

struct Judgement {
  std::optional<AgentId> stuck;
  /// Why an agent may be stuck, though that cannot be shown.
  std::optional<Stop> doubt;
};

/// Defines deadlock for a state in which only the agents that `keepsMoving` picks ever move again,
/// and names an agent that is stuck.
///
/// With a runtime sequence, the host has not ended. Without one, a core that would end if it
/// were served has not, some agents wait for nobody but each other, or a stalled packet keeps
/// another from a receiver that waits for it. An endless core or chain that has merely run out of
/// input is not stuck.
Judgement findStuck(const Machine& machine, const std::function<bool(AgentId)>& keepsMoving);

}  // namespace causalcheck::aie::engine
