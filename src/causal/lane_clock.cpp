#include "causalcheck/causal/lane_clock.h"

#include <algorithm>

namespace causalcheck::causal {
namespace {

bool standsBefore(const LaneStamp& a, const LaneStamp& b) {
  return a.agent != b.agent ? a.agent < b.agent : a.epoch > b.epoch;
}

}  // namespace

LaneMask LaneClock::lanesAhead(LaneStamp stamp) const {
  LaneMask lanes = 0;
  auto at = std::ranges::lower_bound(ahead_, stamp.agent, {}, &LaneStamp::agent);
  for (; at != ahead_.end() && at->agent == stamp.agent && at->epoch >= stamp.epoch; ++at) {
    lanes |= at->lanes;
  }
  return lanes;
}

std::optional<LaneStamp> LaneClock::firstUnknownOf(const LaneClock& other,
                                                   LaneStamp excused) const {
  const auto unknownPart = [&](LaneStamp stamp) {
    stamp.lanes = unknownLanes(stamp);
    if (stamp.agent == excused.agent && stamp.epoch <= excused.epoch) stamp.lanes &= ~excused.lanes;
    return stamp;
  };
  if (!whole_.covers(other.whole_)) {
    for (Agent agent = 0; agent < other.whole_.epochs().size(); ++agent) {
      const LaneStamp part = unknownPart({agent, other.whole_[agent]});
      if (part.lanes != 0) return part;
    }
  }
  for (const LaneStamp& stamp : other.ahead_) {
    const LaneStamp part = unknownPart(stamp);
    if (part.lanes != 0) return part;
  }
  return std::nullopt;
}

void LaneClock::learn(LaneStamp stamp) {
  if (stamp.lanes == kAllLanes) {
    whole_.learn({stamp.agent, stamp.epoch});
  } else {
    ahead_.insert(std::ranges::upper_bound(ahead_, stamp, standsBefore), stamp);
  }
  if (!ahead_.empty()) normalise();
}

void LaneClock::join(const LaneClock& other) {
  whole_.join(other.whole_);
  if (!other.ahead_.empty() && other.ahead_ != ahead_) {
    const auto added = ahead_.insert(ahead_.end(), other.ahead_.begin(), other.ahead_.end());
    std::inplace_merge(ahead_.begin(), added, ahead_.end(), standsBefore);
  }
  if (!ahead_.empty()) normalise();
}

void LaneClock::joinLanes(const LaneClock& other, LaneMask lanes) {
  if (lanes == kAllLanes) return join(other);
  for (Agent agent = 0; agent < other.whole_.epochs().size(); ++agent) {
    if (other.whole_[agent] != 0) learn({agent, other.whole_[agent], lanes});
  }
  for (const LaneStamp& stamp : other.ahead_)
    learn({stamp.agent, stamp.epoch, stamp.lanes & lanes});
}

void LaneClock::normalise() {
  std::size_t kept = 0;
  LaneMask seen = 0;
  for (LaneStamp stamp : ahead_) {
    if (kept == 0 || ahead_[kept - 1].agent != stamp.agent) seen = 0;
    stamp.lanes &= ~seen;
    if (stamp.lanes == 0 || stamp.epoch <= whole_[stamp.agent]) continue;
    if (seen != 0 && ahead_[kept - 1].epoch == stamp.epoch) stamp.lanes |= ahead_[--kept].lanes;
    seen |= stamp.lanes;
    if (seen == kAllLanes) {
      whole_.learn({stamp.agent, stamp.epoch});
    } else {
      ahead_[kept++] = stamp;
    }
  }
  ahead_.resize(kept);
}

void LaneClock::describe(StateDigest& digest) const {
  std::uint64_t count = 0;
  for (Agent agent = 0; agent < whole_.epochs().size(); ++agent) {
    if (whole_[agent] == 0) continue;
    digest.add(Stamp{agent, whole_[agent]});
    ++count;
  }
  digest.add(count << 32U | ahead_.size());
  for (const LaneStamp& stamp : ahead_) stamp.describe(digest);
}

}  // namespace causalcheck::causal
