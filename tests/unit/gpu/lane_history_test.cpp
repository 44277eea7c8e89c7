#include "causalcheck/causal/lane_history.h"

#include <map>
#include <random>

#include "support/test.h"

namespace causalcheck::causal {
namespace {

constexpr Agent kWarps = 3;

struct Recorded {
  LaneAccess access;
  LaneAddresses addresses;
};

LaneMask randomLanes(std::mt19937& random) {
  const std::array<LaneMask, 6> masks{
      kAllLanes, kAllLanes, 0xffff, 0xffff0000, laneBit(random() % 32), LaneMask(random()) | 1U};
  return masks[random() % masks.size()];
}

Recorded randomAccess(std::mt19937& random, Agent warp, Epoch epoch) {
  const std::array<std::uint32_t, 5> sizes{4, 4, 4, 16, 6};
  const std::array<std::uint32_t, 4> strides{1, 1, 0, 4};
  Recorded made{{.stamp = {warp, epoch, randomLanes(random)},
                 .issuer = warp,
                 .bytes = sizes[random() % sizes.size()],
                 .kind = random() % 2 == 0 ? AccessKind::Read : AccessKind::Write,
                 .strength = random() % 3 == 0 ? Strength(random() % 3) : Strength::Plain}};
  const auto base = static_cast<std::uint32_t>(random() % 6 * 120 + random() % 2 * 4);
  const std::uint32_t stride = strides[random() % strides.size()] * made.access.bytes;
  const std::uint32_t swizzle = random() % 3 == 0 ? random() % 32 : 0;
  for (const std::uint32_t lane : EachLane{made.access.stamp.lanes}) {
    made.addresses[lane] = base + (lane ^ swizzle) * stride;
  }
  return made;
}

bool racesByDefinition(const Recorded& earlier, const Recorded& later, const LaneClock& view) {
  const LaneAccess& a = earlier.access;
  const LaneAccess& b = later.access;
  if (a.kind == AccessKind::Read && b.kind == AccessKind::Read) return false;
  const bool strong = std::min(a.strength, b.strength) != Strength::Plain &&
                      std::max(a.strength, b.strength) == Strength::Atomic;
  for (const std::uint32_t first : EachLane{view.unknownLanes(a.stamp)}) {
    for (const std::uint32_t second : EachLane{b.stamp.lanes}) {
      const std::uint32_t x = earlier.addresses[first];
      const std::uint32_t y = later.addresses[second];
      if ((a.issuer == b.issuer && first == second) || (strong && x == y && a.bytes == b.bytes)) {
        continue;
      }
      if (x < y + b.bytes && y < x + a.bytes) return true;
    }
  }
  return false;
}

}  // namespace

TEST_CASE("a lane clock knows what one epoch per lane would") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::array<LaneClock, 2> clocks;
    LaneClock direct;
    std::map<std::pair<Agent, std::uint32_t>, Epoch> expected;
    for (int step = 0; step < 12; ++step) {
      const LaneStamp stamp{Agent(random() % kWarps), Epoch(random() % 6 + 1), randomLanes(random)};
      clocks[random() % 2].learn(stamp);
      direct.learn(stamp);
      for (const std::uint32_t lane : EachLane{stamp.lanes}) {
        expected[{stamp.agent, lane}] = std::max(expected[{stamp.agent, lane}], stamp.epoch);
      }
    }
    clocks[0].join(clocks[1]);
    REQUIRE(clocks[0] == direct);
    REQUIRE_FALSE(direct.firstUnknownOf(clocks[1], {}));
    REQUIRE(clocks[1].firstUnknownOf(direct, {}).has_value() == (clocks[1] != direct));
    bool agrees = true;
    for (const auto& [thread, epoch] : expected) {
      const LaneMask lane = laneBit(thread.second);
      agrees &= direct.unknownLanes({thread.first, epoch, lane}) == 0 &&
                direct.unknownLanes({thread.first, epoch + 1, lane}) == lane;
    }
    REQUIRE(agrees);
  }
}

TEST_CASE("a lane history reports an access exactly if it races with some earlier one") {
  std::mt19937 random(2);
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 3000; ++round) {
    LaneHistory history;
    std::vector<Recorded> all;
    std::array<LaneClock, kWarps> views;
    std::array<Epoch, kWarps> epochs{1, 1, 1};
    for (int step = 0; step < 60; ++step) {
      const auto warp = static_cast<Agent>(random() % kWarps);
      if (random() % 4 != 0) {
        LaneClock& receiver = views[random() % kWarps];
        receiver.join(views[warp]);
        receiver.learn({warp, epochs[warp]++, randomLanes(random)});
        continue;
      }
      all.push_back(randomAccess(random, warp, epochs[warp]));
      std::vector<LaneRace> races;
      history.record(all.back().access, all.back().addresses, {views[warp], LaneClock()}, races);
      const bool expected = std::ranges::any_of(all, [&](const Recorded& earlier) {
        return racesByDefinition(earlier, all.back(), views[warp]);
      });
      CAPTURE(round, step);
      REQUIRE(races.empty() != expected);
      ++outcomes[expected ? 1 : 0];
    }
  }
  CHECK(std::min(outcomes[0], outcomes[1]) > 1000);
}

TEST_CASE("a race between stores of one site hides no other race") {
  std::mt19937 random(3);
  int behindOwnSite = 0;
  for (int round = 0; round < 6000; ++round) {
    LaneHistory history;
    std::vector<Recorded> all;
    std::array<LaneClock, kWarps> views;
    std::array<Epoch, kWarps> epochs{1, 1, 1};
    for (bool expected = false; !expected && all.size() < 30;) {
      const auto warp = static_cast<Agent>(random() % kWarps);
      if (random() % 4 != 0) {
        LaneClock& receiver = views[random() % kWarps];
        receiver.join(views[warp]);
        receiver.learn({warp, epochs[warp]++});
        continue;
      }
      const auto site = static_cast<std::uint32_t>(random() % 4);
      Recorded made{{.stamp = {warp, epochs[warp], 1},
                     .issuer = warp,
                     .site = site % 3,
                     .bytes = random() % 3 == 0 ? 8U : 4U,
                     .kind = site == 1 ? AccessKind::Read : AccessKind::Write}};
      made.addresses[0] = random() % 2 * 4;
      std::vector<LaneRace> races;
      history.record(made.access, made.addresses, {views[warp], LaneClock()}, races);
      const auto isOwnSite = [&](const LaneRace& race) {
        return race.earlier.site == made.access.site;
      };
      expected = std::ranges::any_of(all, [&](const Recorded& earlier) {
        return earlier.access.site != made.access.site &&
               racesByDefinition(earlier, made, views[warp]);
      });
      CAPTURE(round, all.size());
      REQUIRE(std::ranges::all_of(races, isOwnSite) != expected);
      behindOwnSite += expected && std::ranges::any_of(races, isOwnSite) ? 1 : 0;
      all.push_back(made);
    }
  }
  CHECK(behindOwnSite > 100);
}

}  // namespace causalcheck::causal
