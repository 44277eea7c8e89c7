#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/timeline/hazards.h"
#include "causalcheck/causal/access_history.h"

namespace causalcheck::timeline {

/// Which buffers hold which bytes of the memories at one moment. Buffers may overlap.
class Occupancy {
 public:
  explicit Occupancy(const Timeline& timeline);

  void set(BufferId id, bool isLive);
  /// A live buffer that shares bytes with this one, which must lie in a memory.
  std::optional<BufferId> overlapping(BufferId id) const;

 private:
  /// Ordered by memory first, so that one search serves all memories.
  using Address = std::pair<std::uint32_t, std::uint64_t>;
  struct Reach {
    Address end;
    BufferId buffer;
    auto operator<=>(const Reach&) const = default;
  };
  Address addressIn(BufferId id, std::uint64_t offset) const;

  const Timeline* timeline_;
  /// Of the buffers in memories, ascending.
  std::vector<std::pair<Address, BufferId>> starts_;
  /// A segment tree over `starts_`: the live buffer that ends last.
  std::vector<Reach> furthest_;
};

/// Follows allocations and frees through one order of the events.
///
/// One order is enough: if it shows no hazard, then each use is ordered between its allocation and
/// its free, and each allocation after the frees before it, in every order.
class Lifetimes {
 public:
  Lifetimes(Ordering& ordering, HazardLog& log, UsesBeforeFree& claimedUses);

  bool isAllocatedByOps(BufferId buffer) const { return states_[buffer].allocatedByOps; }
  /// For a read or write of a live buffer, gives the number of its allocations so far.
  std::optional<std::uint32_t> follow(AccessId id, const causal::Viewpoint& view);
  void finish();

 private:
  struct State {
    bool allocatedByOps = false;
    bool freedByOps = false;
    bool live = true;
    std::uint32_t life = 0;
    std::optional<AccessId> allocation;
    std::optional<AccessId> free;
  };
  using AccessesByBuffer = std::map<BufferId, std::vector<AccessId>>;

  void expectHandovers();
  bool isOrdered(AccessId before, AccessId after);
  void allocate(AccessId id, const causal::Viewpoint& view);
  void free(AccessId id, const causal::Viewpoint& view);
  void settleStrays(BufferId buffer, std::optional<AccessId> nextAllocation);
  std::span<const causal::Access> recordHandover(AccessId id, const causal::Viewpoint& view);

  Ordering& ordering_;
  const Timeline& timeline_;
  HazardLog& log_;
  UsesBeforeFree& claimedUses_;
  IdVector<BufferId, State> states_;
  /// Since the allocation.
  IdVector<BufferId, std::vector<AccessId>> uses_;
  /// Uses and frees of a buffer that is not live. What they are depends on its next allocation.
  AccessesByBuffer strays_;
  /// Allocations that took a buffer's memory while it was live.
  AccessesByBuffer intruders_;
  Occupancy occupancy_;
  /// Allocations as writes and frees as reads of their bytes of memory. Buffers that exist from the
  /// start may overlap, so one free must not displace another.
  causal::AccessHistory handovers_{causal::AccessHistory::AfterRace::Forget};
};

}  // namespace causalcheck::timeline
