#pragma once

#include <bit>
#include <cstdint>

namespace causalcheck {

/// One bit for each thread of a warp.
using LaneMask = std::uint32_t;
inline constexpr std::uint32_t kLanesPerWarp = 32;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask laneBit(std::uint32_t lane) { return LaneMask{1} << lane; }
/// Lanes 0 to `count` - 1.
constexpr LaneMask firstLanes(std::uint32_t count) {
  return count >= kLanesPerWarp ? kAllLanes : laneBit(count) - 1;
}
constexpr std::uint32_t lowestLane(LaneMask lanes) {
  return static_cast<std::uint32_t>(std::countr_zero(lanes));
}
constexpr std::uint32_t laneCount(LaneMask lanes) {
  return static_cast<std::uint32_t>(std::popcount(lanes));
}

/// The numbers of the lanes in a mask, ascending, for range-for loops.
struct EachLane {
  LaneMask rest;

  constexpr EachLane begin() const { return *this; }
  static constexpr EachLane end() { return {0}; }
  constexpr std::uint32_t operator*() const { return lowestLane(rest); }
  constexpr void operator++() { rest &= rest - 1; }
  constexpr bool operator==(const EachLane&) const = default;
};

}  // namespace causalcheck
