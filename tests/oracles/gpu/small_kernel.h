#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::oracle {

using scope::Op;

/// One statement of a small kernel, under a condition on warps, lanes and trips.
///
/// Only lanes 0 and 1 touch memory and mbarriers. Lanes 2 to 31 always act alike, so an oracle can
/// take them as one thread.
struct SmallStep {
  static constexpr std::uint32_t kWholeWarp = 0b111;

  Op op = Op::Nop;
  /// A bit for each warp.
  std::uint32_t warps = 0;
  /// Bits for lane 0, lane 1 and the rest.
  std::uint32_t lanes = 0;
  /// The barrier or the mbarrier. For a collective, 0 is the warp and 1 all warps.
  std::uint32_t target = 0;
  /// Threads for a barrier (0 for the whole CTA), 4-byte words for an mbarrier, pending groups, or
  /// the lanes of a warp sync. A collective or a cluster arrival orders memory unless it is 0.
  std::uint32_t amount = 0;
  /// The word that is accessed is `word + wordPerLane * lane`.
  std::uint32_t word = 0;
  std::uint32_t wordPerLane = 0;
  /// The parity that is waited for is `parity + parityPerTrip * trip`.
  std::uint32_t parity = 0;
  std::uint32_t parityPerTrip = 0;
  /// The step is left out of this trip.
  std::int64_t skippedTrip = -1;
  bool aligned = false;
  bool sameValue = false;
};

struct SmallKernel {
  static constexpr std::uint32_t kMaxWarps = 3;
  static constexpr std::uint32_t kBarriers = 3;
  static constexpr std::uint32_t kMbarriers = 2;
  static constexpr std::uint32_t kWords = 4;

  std::uint32_t warps = 2;
  std::int64_t trips = 1;
  /// Thread 0 initialises one mbarrier with each count before the loop.
  std::vector<std::uint32_t> mbarrierCounts;
  bool syncsAfterInit = true;
  /// Each warp is a CTA of one cluster, with words of its own. Mbarrier N is then CTA N's.
  bool isCluster = false;
  std::vector<SmallStep> steps;

  std::string json() const;
};

/// A sequence of hand-offs and accesses, often with one step then changed, moved or dropped.
SmallKernel randomKernel(std::mt19937& random);
/// The same for two CTAs that hand off through each other's mbarriers and the cluster barrier.
SmallKernel randomCluster(std::mt19937& random);

}  // namespace causalcheck::gpu::oracle
