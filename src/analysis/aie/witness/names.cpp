#include "analysis/aie/witness/names.h"

#include <fmt/format.h>

#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {

std::string shortNameOf(const Agent& agent) {
  return agent.stream.empty() ? agent.name : fmt::format("`{}`", agent.stream);
}

std::string fullNameOf(const Agent& agent) {
  return agent.stream.empty() ? agent.name : fmt::format("`{}` ({})", agent.stream, agent.name);
}

const std::string& subjectOf(const Agent& agent) {
  return agent.stream.empty() ? agent.name : agent.stream;
}

std::string packetNameOf(const Network& network, TreeId id) {
  const Tree& tree = network.trees[id];
  return fmt::format("packet {} from {}", tree.id.value_or(0),
                     shortNameOf(network.agents[tree.sender]));
}

std::string lockAmountOf(const Design& design, LockId id, std::int64_t amount) {
  const Lock& lock = design.locks[id];
  if (design.device->architecture == Architecture::Aie1) {
    return fmt::format("{} in state {}", describe(design, id), amount);
  }
  if (!lock.fifo) return fmt::format("{} of {}", amount, describe(design, id));
  const bool isFree = lock.counts == Lock::Counts::FreeObjects;
  return fmt::format("{} of `{}`", counted(amount, isFree ? "free object" : "full object"),
                     design.fifos[lock.fifo->fifo].name);
}

}  // namespace causalcheck::aie::engine
