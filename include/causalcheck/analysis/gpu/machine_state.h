#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "causalcheck/analysis/gpu/ordering.h"
#include "causalcheck/diag/rule.h"

// The private state of `Machine`. Whatever can affect a later step belongs in `describe` too.
namespace causalcheck::gpu::state {

using FaultKey = std::pair<const Rule*, SiteId>;

/// Lanes of one warp that wait for the same thing.
struct Wait {
  enum class For : std::uint8_t {
    /// The other lanes of the warp, before it arrives at barrier `key`.
    OwnWarp,
    /// The other warps at barrier `key`.
    Barrier,
    /// The lanes in mask `key` to run operation `detail`.
    WarpSync,
    /// `Group` `key` to reach the site.
    Collective,
    /// The phase of parity `detail` of the mbarrier at address `key`.
    Phase,
    /// The round of the cluster barrier.
    Cluster,
  };
  For what = For::OwnWarp;
  LaneMask lanes = 0;
  SiteId site;
  Orders orders = Orders::Memory;
  std::uint64_t key = 0;
  std::uint64_t detail = 0;
  /// For `OwnWarp`.
  BarrierOperation barrier;

  void describe(causal::StateDigest& digest) const;
};

struct CopyGroups {
  std::optional<causal::Agent> agent;
  /// Of the open group.
  causal::Epoch epoch = 1;
  /// Committed and not yet waited for, oldest first.
  std::vector<causal::LaneStamp> committed;
};

struct Warp {
  LaneMask live = 0;
  /// The lanes of all of `waits`.
  LaneMask waiting = 0;
  std::vector<Wait> waits;
  std::array<CopyGroups, kAsyncQueueCount> queues;
  Reduction reduction;
  /// Lanes that have arrived at the cluster barrier and not yet passed its wait, and those among
  /// them whose round is complete.
  LaneMask clusterArrived = 0;
  LaneMask clusterOpen = 0;

  void describe(causal::StateDigest& digest) const;
};

/// A step at which some lanes used a barrier.
struct Visit {
  causal::LaneStamp stamp;
  SiteId site;

  Lanes lanes() const { return {stamp.agent, stamp.lanes}; }
  void describe(causal::StateDigest& digest) const;
};

struct NamedBarrier {
  /// The use that is being filled, as its first warp gave it.
  BarrierOperation operation;
  /// Whether any of its warps gave a count.
  bool counted = false;
  /// Bit N is the CTA's warp N.
  std::uint32_t arrivedWarps = 0;
  std::vector<Visit> arrivals;
  Knowledge knowledge;
  Reduction reduction;

  /// The last use by several warps, and each warp's last use on its own since.
  std::vector<Visit> previous;
  std::vector<Visit> solitary;
  /// After one fault, more on the same barrier would only be its echoes.
  bool faulted = false;

  void describe(causal::StateDigest& digest) const;
};

/// A change of an mbarrier's byte count by each of some lanes, apart from an arrival.
struct Transfer {
  Visit visit;
  std::int64_t bytes = 0;
  /// It takes effect at some time after it was issued.
  bool delayed = false;
  std::shared_ptr<Knowledge> issuerKnew;
};

struct Phase {
  /// What a waiter learns.
  Knowledge knowledge;
  /// What had been run before some arrival.
  causal::LaneClock beforeArrivals;
  /// Once it is complete: all that had been run before it.
  causal::LaneClock steps;
  /// Who knows all of its steps cannot yet tell that it is over, as some take effect later.
  bool hasDelayedSteps = false;
  /// Its latest step, for witnesses.
  std::optional<Visit> last;

  void describe(causal::StateDigest& digest) const;
};

struct Mbarrier {
  /// Its epoch `firstEpoch + N` stands for the end of phase N, and for the copies that it counted.
  causal::Agent agent = 0;
  causal::Epoch firstEpoch = 1;
  bool live = false;
  bool faulted = false;
  FaultKey firstFault;
  Visit init;
  std::uint32_t phase = 0;
  std::uint64_t expected = 0;
  std::uint64_t pending = 0;
  std::int64_t bytes = 0;
  /// If not 0, the phase has a copy of unknown size, and this orders it among such phases.
  std::uint64_t unsizedSince = 0;
  /// The current phase, the last and the one before.
  std::array<Phase, 3> phases;
  std::vector<Transfer> transfers;
  /// The waits that have passed during the current phase.
  std::vector<Visit> passed;

  causal::LaneStamp endOf(std::uint32_t number) const { return {agent, firstEpoch + number}; }
  void describe(causal::StateDigest& digest) const;
};

/// A step on another CTA's shared memory, which must be over before that CTA is.
struct RemoteStep {
  Visit visit;
  causal::LaneStamp end;
};

struct Cta {
  /// Bit N is set while warp N has a live lane.
  std::uint32_t liveWarps = 0;
  std::array<NamedBarrier, kBarriersPerCta> barriers;
  causal::LaneHistory history;
  /// The last at each site by the same lanes.
  std::vector<RemoteStep> remoteSteps;
};

struct ClusterBarrier {
  Knowledge current;
  Knowledge completed;
  std::optional<SiteId> site;
};

/// A collective that stalled and was let go. It is at fault unless those it lacked stay stuck.
struct AbandonedCollective {
  SiteId site;
  Group group = Group::Warp;
  ThreadSet present;
  ThreadSet missing;
};

}  // namespace causalcheck::gpu::state
