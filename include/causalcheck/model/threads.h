#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "causalcheck/support/lanes.h"

namespace causalcheck::gpu {

inline constexpr std::uint32_t kWarpsPerWarpgroup = 4;
inline constexpr std::uint32_t kThreadsPerWarpgroup = kWarpsPerWarpgroup * kLanesPerWarp;
inline constexpr std::uint32_t kMaxThreadsPerCta = 1024;
inline constexpr std::uint32_t kMaxCtasPerCluster = 16;
inline constexpr std::uint32_t kBarriersPerCta = 16;
inline constexpr std::uint32_t kMbarrierBytes = 8;
/// Shared addresses lie below this. It is far above what any GPU has.
inline constexpr std::uint32_t kMaxSharedBytes = 1U << 24U;

constexpr std::uint32_t warpsFor(std::uint32_t threads) {
  return (threads + kLanesPerWarp - 1) / kLanesPerWarp;
}

/// The threads that do something together, from the narrowest to the widest.
enum class Group : std::uint8_t { Thread, Warp, Warpgroup, Cta, Cluster };
/// As a sentence has it: "warp", "CTA".
std::string_view nameOf(Group group);

/// Some lanes of one warp. Warps are numbered through the cluster, CTA after CTA.
struct Lanes {
  std::uint32_t warp = 0;
  LaneMask mask = 0;
};

/// The numbers [first, second).
using Run = std::pair<std::uint64_t, std::uint64_t>;

/// An exact set of threads. Invariant: the last warp that is stored is not empty.
class ThreadSet {
 public:
  ThreadSet() = default;
  ThreadSet(Lanes lanes) { add(lanes); }  // NOLINT(google-explicit-constructor)
  /// Threads 0 to `count` - 1.
  static ThreadSet firstThreads(std::uint32_t count);

  LaneMask lanesOf(std::uint32_t warp) const { return warp < warps_.size() ? warps_[warp] : 0; }
  std::span<const LaneMask> warps() const { return warps_; }
  bool empty() const { return warps_.empty(); }
  std::uint32_t size() const;
  /// Ascending runs of 32 * warp + lane.
  std::vector<Run> runs() const;

  void add(Lanes lanes);
  void add(const ThreadSet& other);
  ThreadSet intersection(const ThreadSet& other) const;
  ThreadSet without(const ThreadSet& other) const;
  friend bool operator==(const ThreadSet&, const ThreadSet&) = default;

 private:
  std::vector<LaneMask> warps_;
};

/// Appends `value` to ascending runs.
void extendRuns(std::vector<Run>& runs, std::uint64_t value);
/// "warp 3", "warps 0-3, 6", "lanes 0, 2, ..., 30".
std::string describeRuns(const std::string& noun, std::span<const Run> runs);
/// The threads of one CTA, given as each warp's lanes: "warps 4-7, lane 0", "threads 16-47".
std::string describeThreads(std::span<const LaneMask> warps);

}  // namespace causalcheck::gpu
