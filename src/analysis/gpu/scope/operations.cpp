#include "analysis/gpu/scope/operations.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/rules/gpu.h"
#include "causalcheck/support/text.h"

namespace causalcheck::gpu::scope {
namespace {

/// Sums and factors within this bound leave room for a lane's share without overflow.
constexpr std::int64_t kSmall = std::int64_t{1} << 40;

bool isSmall(std::int64_t value) { return -kSmall < value && value < kSmall; }

bool growsByLane(const Term& term) {
  return term.variable.divisor == 1 && term.variable.modulus == 0 && term.divisor == 1 &&
         term.modulus == 0;
}

class Performer {
 public:
  Performer(const Issue& issue, const Setup& setup, Machine& machine)
      : issue_(issue),
        statement_(issue.statement),
        setup_(setup),
        machine_(machine),
        firstThread_(issue.who.warp % setup.warpsPerCta() * kLanesPerWarp) {}

  void perform() {
    const Lanes who = issue_.who;
    const SiteId site = issue_.site;
    const std::uint64_t pending = statement_.count.value_or(0);
    switch (statement_.op) {
      case Op::Read:
      case Op::Write:
      case Op::Atomic: return machine_.access(who, site, access());
      case Op::Copy: return machine_.startAsync(who, site, AsyncQueue::Copy, access());
      case Op::CopyCommit: return machine_.commitGroup(who, AsyncQueue::Copy);
      case Op::CopyWait: return machine_.waitGroups(who, AsyncQueue::Copy, pending);
      case Op::BulkStore: return machine_.startAsync(who, site, AsyncQueue::Bulk, access());
      case Op::BulkCommit: return machine_.commitGroup(who, AsyncQueue::Bulk);
      case Op::BulkWait: return machine_.waitGroups(who, AsyncQueue::Bulk, pending);
      case Op::ProxyFence: return machine_.fenceProxy(who);
      case Op::WarpSync: return machine_.syncWarp(who, site, statement_.mask, Orders::Memory);
      case Op::ClusterArrive: return machine_.arriveCluster(who, site, orders());
      case Op::ClusterWait: return machine_.waitCluster(who, site);
      case Op::Sync:
      case Op::Arrive: return useBarrier();
      case Op::MbarrierInit:
      case Op::MbarrierInvalidate:
      case Op::MbarrierArrive:
      case Op::MbarrierExpect:
      case Op::MbarrierComplete:
      case Op::MbarrierWait:
      case Op::CopyArrive:
      case Op::BulkCopy: return useMbarriers();
      case Op::If:
      case Op::Scope:
      case Op::Loop:
      case Op::Collective:
      case Op::Nop: return;
    }
  }

 private:
  Orders orders() const { return statement_.ordersMemory ? Orders::Memory : Orders::Execution; }

  std::int64_t valueOf(const Term& term, std::uint32_t lane) const {
    const bool isThread = term.variable.base == Variable::Base::Thread;
    return term.valueAt(isThread ? firstThread_ + lane : issue_.place.baseOf(term.variable));
  }

  std::int64_t valueOf(const Expression& expression, std::uint32_t lane) const {
    std::int64_t sum = expression.constant;
    for (const Term& term : expression.terms) sum = saturatedSum(sum, valueOf(term, lane));
    return sum;
  }

  /// Calls `use` for each value that the expression has in some of the lanes.
  template <class Use>
  void forEachValue(const Expression& expression, Lanes who, const Use& use) const {
    const bool isUniform = expression.isSameForWarp();
    for (LaneMask rest = who.mask; rest != 0;) {
      const std::int64_t value = valueOf(expression, lowestLane(rest));
      LaneMask alike = rest;
      for (const std::uint32_t lane : EachLane{isUniform ? 0 : rest}) {
        if (valueOf(expression, lane) != value) alike &= ~laneBit(lane);
      }
      rest &= ~alike;
      use(Lanes{who.warp, alike}, value);
    }
  }

  void computeAddresses() {
    const Expression& offset = statement_.offset;
    const std::int64_t base = setup_.buffers[BufferId(statement_.buffer)].base;
    const std::int64_t first = valueOf(offset, 0);
    std::int64_t stride = 0;
    bool isAffine = isSmall(first);
    for (const Term& term : offset.terms) {
      if (term.variable.isSameForWarp()) continue;
      isAffine &= growsByLane(term);
      stride = saturatedSum(stride, term.factor);
    }
    isAffine &= isSmall(stride);
    for (const std::uint32_t lane : EachLane{issue_.who.mask}) {
      addresses_[lane] =
          isAffine ? base + first + stride * lane : saturatedSum(base, valueOf(offset, lane));
    }
  }

  MemoryAccess access() {
    computeAddresses();
    const Op op = statement_.op;
    return {
        .addresses = &addresses_,
        .bytes = statement_.bytes,
        .kind = op == Op::Read || op == Op::BulkStore ? AccessKind::Read : AccessKind::Write,
        .strength = op == Op::Atomic        ? Strength::Atomic
                    : statement_.isVolatile ? Strength::Volatile
                                            : Strength::Plain,
        .buffer = BufferId(statement_.buffer),
        .differingValues = statement_.sameValue ? 0 : kAllLanes,
    };
  }

  void useBarrier() {
    forEachValue(statement_.index, issue_.who, [&](Lanes who, std::int64_t barrier) {
      using Kind = BarrierOperation::Kind;
      if (barrier < 0) {
        return refuse(kGpuSyncMisuse, who,
                      fmt::format("names barrier {}, which is negative", barrier));
      }
      // Lanes that come in different trips differ in who comes with them.
      machine_.barrier(who, issue_.site,
                       {.kind = statement_.op == Op::Sync ? Kind::Sync : Kind::Arrive,
                        .barrier = static_cast<std::uint64_t>(barrier),
                        .count = statement_.count,
                        .aligned = statement_.aligned,
                        .instance = statement_.aligned ? issue_.reaching : 0,
                        .absentWarps = issue_.absentWarps});
    });
  }

  void refuse(const Rule& rule, Lanes who, std::string cause) {
    machine_.reportSyncFault(faultOf(rule, {issue_.site, who, std::move(cause)}));
  }

  void useMbarriers() {
    const Buffer& array = setup_.buffers[BufferId(statement_.mbarrier)];
    const std::uint32_t length = array.bytes / kMbarrierBytes;
    const Expression ownCta{setup_.ctaOf(issue_.who.warp)};
    forEachValue(statement_.index, issue_.who, [&](Lanes some, std::int64_t index) {
      if (index < 0 || index >= length) {
        return refuse(
            kGpuOutOfBounds, some,
            fmt::format("names element {} of `{}`, which has {}", index, array.name, length));
      }
      forEachValue(
          statement_.cta ? *statement_.cta : ownCta, some, [&](Lanes who, std::int64_t cta) {
            if (cta < 0 || cta >= setup_.ctas) {
              return refuse(kGpuOutOfBounds, who,
                            fmt::format("names CTA {} in a cluster of {}", cta, setup_.ctas));
            }
            useMbarrier(who, {static_cast<std::uint32_t>(cta),
                              array.base + static_cast<std::uint32_t>(index) * kMbarrierBytes});
          });
    });
  }

  void useMbarrier(Lanes who, Location at) {
    const SiteId site = issue_.site;
    const std::uint64_t count = statement_.count.value_or(1);
    const std::int64_t bytes = statement_.bytes;
    switch (statement_.op) {
      case Op::MbarrierInit: return machine_.initMbarrier(who, site, at.address, count);
      case Op::MbarrierInvalidate: return machine_.invalidateMbarrier(who, site, at.address);
      case Op::MbarrierExpect: return machine_.changeBytes(who, site, at, bytes);
      case Op::MbarrierComplete: return machine_.changeBytes(who, site, at, -bytes);
      case Op::CopyArrive: return machine_.arriveAfterCopies(who, site, at.address, true);
      case Op::BulkCopy: return machine_.bulkCopy(who, site, at, access());
      case Op::MbarrierWait:
        return forEachValue(statement_.parity, who, [&](Lanes some, std::int64_t parity) {
          machine_.waitPhase(some, site, at.address,
                             static_cast<std::uint32_t>(floorMod(parity, 2)));
        });
      default: machine_.arrive(who, site, at, {count, statement_.bytes, orders()});
    }
  }

  const Issue& issue_;
  const Statement& statement_;
  const Setup& setup_;
  Machine& machine_;
  std::uint32_t firstThread_;
  Addresses addresses_;
};

}  // namespace

void perform(const Issue& issue, const Setup& setup, Machine& machine) {
  Performer(issue, setup, machine).perform();
}

}  // namespace causalcheck::gpu::scope
