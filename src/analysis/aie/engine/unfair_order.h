#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "analysis/aie/engine/machine.h"

namespace causalcheck::aie::engine {

/// Ranks the choices at random, once, and always takes the best. A depth-first search varies the
/// last choices of a run; this lets the same agent win from the start.
class UnfairOrder {
 public:
  explicit UnfairOrder(std::uint32_t seed) : random_(seed) {}

  Choice pick(const std::vector<Choice>& enabled) {
    return std::ranges::min(enabled, {}, [this](Choice choice) {
      const auto [entry, isNew] = ranks_.try_emplace({choice.agent, choice.option});
      if (isNew) entry->second = random_();
      return entry->second;
    });
  }

 private:
  std::mt19937 random_;
  std::map<std::pair<AgentId, std::uint32_t>, std::mt19937::result_type> ranks_;
};

}  // namespace causalcheck::aie::engine
