#include <algorithm>

#include "causalcheck/analysis/gpu/scope/active_sets.h"

namespace causalcheck::gpu::scope {
namespace {

void widen(std::optional<Range>& hull, const Range& range) {
  hull = hull.value_or(range).hull(range);
}

std::uint64_t volumeOf(const Box& box) {
  std::uint64_t volume = 1;
  for (const BoxAxis& axis : box) volume *= static_cast<std::uint64_t>(axis.range.extent);
  return volume;
}

/// The warps as a range within a warpgroup times a range of warpgroups.
std::optional<std::pair<Range, Range>> factorWarps(const Range& warps) {
  std::optional<Range> within;
  std::optional<Range> groups;
  for (std::int64_t at = 0; at < warps.extent; ++at) {
    const std::int64_t warp = warps.offset + at * warps.stride;
    widen(within, {1, warp % kWarpsPerWarpgroup});
    widen(groups, {1, warp / kWarpsPerWarpgroup});
  }
  if (within->extent * groups->extent != warps.extent) return std::nullopt;
  return std::pair(*within, *groups);
}

}  // namespace

std::pair<Box, bool> ctaBoxOf(std::span<const ActiveSet::Part> parts, const Launch& launch) {
  Box box;
  for (std::size_t axis = 0; axis < launch.axes.size(); ++axis) {
    std::optional<Range> hull;
    for (const ActiveSet::Part& part : parts) widen(hull, part.ctas[axis]);
    const bool isOpen = !launch.ctasAreKnown && hull->stride >= launch.ctas - hull->last();
    box.push_back({launch.axes[axis].name, *hull, isOpen});
  }
  std::uint64_t ctas = 0;
  for (const ActiveSet::Part& part : parts) {
    std::uint64_t count = 1;
    for (const Range& range : part.ctas) count *= static_cast<std::uint64_t>(range.extent);
    ctas += count;
  }
  const bool isFull = ctas == volumeOf(box);
  return {std::move(box), isFull};
}

std::optional<Box> boxOf(const ActiveSet& set, const Launch& launch) {
  if (set.empty()) return std::nullopt;
  const ThreadSet threads = set.threads();
  std::optional<Range> lanes;
  std::optional<Range> warps;
  LaneMask anyLane = 0;
  for (std::uint32_t warp = 0; warp < threads.warps().size(); ++warp) {
    anyLane |= threads.lanesOf(warp);
    if (threads.lanesOf(warp) != 0) widen(warps, {1, warp});
  }
  for (const std::uint32_t lane : EachLane{anyLane}) widen(lanes, {1, lane});
  if (set.dependsOnElection && lanes->extent != 1) return std::nullopt;
  Box box = ctaBoxOf(set.parts, launch).first;
  box.insert(box.begin(), {{kLaneAxis, *lanes, false, set.dependsOnElection}, {kWarpAxis, *warps}});
  if (volumeOf(box) != set.size()) return std::nullopt;
  return box;
}

std::optional<Split> splitOf(const Box& box, Group scope) {
  const auto splitAt = [&](std::ptrdiff_t axes) {
    return Split{Box(box.begin() + axes, box.end()), Box(box.begin(), box.begin() + axes)};
  };
  switch (scope) {
    case Group::Thread: return splitAt(0);
    case Group::Warp: return splitAt(1);
    case Group::Cta: return splitAt(2);
    case Group::Cluster: return splitAt(std::ssize(box));
    case Group::Warpgroup: break;
  }
  const auto factors = factorWarps(box[1].range);
  if (!factors) return std::nullopt;
  Split split = splitAt(1);
  split.intra.push_back({"wid_in_wg", factors->first});
  split.inter.front() = {"wgid", factors->second};
  return split;
}

}  // namespace causalcheck::gpu::scope
