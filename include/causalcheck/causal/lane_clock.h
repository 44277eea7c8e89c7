#pragma once

#include <optional>
#include <vector>

#include "causalcheck/causal/clock.h"
#include "causalcheck/causal/state_digest.h"
#include "causalcheck/support/lanes.h"

namespace causalcheck::causal {

/// One step of some lanes of an agent.
struct LaneStamp {
  Agent agent = 0;
  Epoch epoch = 0;
  LaneMask lanes = kAllLanes;

  void describe(StateDigest& digest) const {
    digest.add(Stamp{agent, epoch});
    digest.add(lanes);
  }
  bool operator==(const LaneStamp&) const = default;
};

/// A clock over agents of 32 lanes each, which is exact for every lane and yet costs one epoch per
/// agent while the lanes act alike.
///
/// Invariant: `ahead_` is ordered by agent and then by falling epoch, an agent's entries have
/// disjoint lanes and epochs above `whole_`, and `whole_` is the least epoch of the agent's lanes.
/// Equal knowledge therefore has one representation.
class LaneClock {
 public:
  /// The lanes of `stamp` whose step is not known to have finished.
  LaneMask unknownLanes(LaneStamp stamp) const {
    if (whole_[stamp.agent] >= stamp.epoch) return 0;
    return ahead_.empty() ? stamp.lanes : stamp.lanes & ~lanesAhead(stamp);
  }
  /// A step that `other` knows and this does not, apart from the lanes of `excused` up to its
  /// epoch.
  std::optional<LaneStamp> firstUnknownOf(const LaneClock& other, LaneStamp excused) const;

  void learn(LaneStamp stamp);
  void join(const LaneClock& other);
  /// Learns what `other` knows of these lanes of each agent.
  void joinLanes(const LaneClock& other, LaneMask lanes);

  /// The entries beyond one for each agent. Each makes a join a little slower.
  std::size_t unevenness() const { return ahead_.size(); }
  void describe(StateDigest& digest) const;
  bool operator==(const LaneClock&) const = default;

 private:
  LaneMask lanesAhead(LaneStamp stamp) const;
  void normalise();

  Clock whole_;
  std::vector<LaneStamp> ahead_;
};

}  // namespace causalcheck::causal
