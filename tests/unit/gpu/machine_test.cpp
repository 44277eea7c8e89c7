// The parts of the machine that scope designs do not reach, driven through its interface.
#include "causalcheck/analysis/gpu/machine.h"

#include <set>

#include "support/test.h"

namespace causalcheck::gpu {
namespace {

using Rules = std::vector<std::string>;
constexpr Lanes kFirst{0, kAllLanes};
constexpr Lanes kSecond{1, kAllLanes};
constexpr Lanes kLeader{0, 1};
constexpr Location kGate{0, 1024};

Setup twoWarps() {
  Setup setup{.threadsPerCta = 64};
  for (const char* name : {"a", "b", "c", "d"}) setup.sites.add({name});
  setup.buffers.add({.name = "smem", .bytes = 2048});
  return setup;
}

struct Bench {
  Setup setup = twoWarps();
  FaultLog log{setup};
  Machine machine{setup, log};

  void syncAll() {
    machine.barrier(kFirst, SiteId(3), {});
    machine.barrier(kSecond, SiteId(3), {});
  }
  DesignReport report() const {
    DesignReport result;
    log.conclude(result);
    return result;
  }
  Rules rules() const {
    Rules ids;
    for (const Finding& finding : report().findings) ids.emplace_back(finding.rule->id);
    return ids;
  }
};

void touch(Machine& machine, Lanes who, AccessKind kind, MemoryAccess access = {}) {
  Addresses addresses;
  for (std::uint32_t lane = 0; lane < kLanesPerWarp; ++lane) addresses[lane] = lane * 4;
  access.addresses = &addresses;
  access.bytes = 4;
  access.kind = kind;
  machine.access(who, SiteId(kind == AccessKind::Write ? 0 : 1), access);
}

}  // namespace

TEST_CASE("a barrier stops waiting for threads that exit") {
  Bench bench;
  bench.machine.barrier({0, 0xffff}, SiteId(0), {});
  bench.machine.exit({0, 0xffff0000});
  CHECK(bench.machine.runnable(0) == 0);
  bench.machine.exit(kSecond);
  CHECK(bench.machine.runnable(0) == 0xffff);
  CHECK(bench.rules().empty());
}

TEST_CASE("a reduction counts the predicates of all warps") {
  Bench bench;
  BarrierOperation reduce{.kind = BarrierOperation::Kind::Reduce, .trueLanes = 0x7};
  bench.machine.barrier(kFirst, SiteId(0), reduce);
  reduce.unknownLanes = 0x100;
  bench.machine.barrier(kSecond, SiteId(0), reduce);
  const Reduction result = bench.machine.reduction(0);
  CHECK(result.threads == 64);
  CHECK(result.trueCount == 6);
  CHECK(result.unknownCount == 1);
}

TEST_CASE("a copy of the machine goes on by itself") {
  Bench bench;
  touch(bench.machine, kFirst, AccessKind::Write);
  Machine unsynchronised = bench.machine;
  bench.syncAll();
  touch(bench.machine, kSecond, AccessKind::Write);
  CHECK(bench.rules().empty());
  touch(unsynchronised, kSecond, AccessKind::Read);
  CHECK(bench.rules() == Rules{"gpu-race"});
}

TEST_CASE("a steady loop repeats its fingerprint") {
  Bench bench;
  bench.machine.initMbarrier(kLeader, SiteId(2), kGate.address, 32);
  bench.syncAll();
  std::set<causal::Fingerprint> seen;
  for (std::uint32_t trip = 0; trip < 40; ++trip) {
    touch(bench.machine, kFirst, AccessKind::Write);
    bench.machine.arrive(kFirst, SiteId(2), kGate, {});
    bench.machine.waitPhase(kSecond, SiteId(2), kGate.address, trip % 2);
    touch(bench.machine, kSecond, AccessKind::Read);
    bench.syncAll();
    seen.insert(bench.machine.fullFingerprint());
  }
  CHECK(seen.size() >= 2);
  CHECK(seen.size() <= 5);
  CHECK(bench.rules().empty());
}

TEST_CASE("fingerprints tell a finished access from an open one") {
  Bench finished;
  touch(finished.machine, kFirst, AccessKind::Write);
  finished.syncAll();
  Bench open;
  open.syncAll();
  touch(open.machine, kFirst, AccessKind::Write);
  CHECK(finished.machine.syncFingerprint() == open.machine.syncFingerprint());
  CHECK(finished.machine.fullFingerprint() != open.machine.fullFingerprint());
}

TEST_CASE("copies of unknown size complete their phase together") {
  Bench bench;
  bench.machine.initMbarrier(kLeader, SiteId(0), kGate.address, 1);
  bench.syncAll();
  bench.machine.waitPhase(kSecond, SiteId(1), kGate.address, 0);
  bench.machine.arrive(kLeader, SiteId(2), kGate, {.expectedBytes = 512});
  bench.machine.unsizedBulkCopy(kLeader, SiteId(2), kGate);
  bench.machine.unsizedBulkCopy(kLeader, SiteId(2), kGate);
  CHECK(bench.machine.runnable(1) == 0);
  CHECK(bench.machine.settle());
  CHECK(bench.machine.runnable(1) == kAllLanes);
  CHECK(bench.rules().empty());
}

TEST_CASE("a flag orders memory only from a release to an acquire") {
  const bool acquires = GENERATE(true, false);
  Bench bench;
  touch(bench.machine, kFirst, AccessKind::Write);
  bench.machine.releaseFlag(kFirst, kGate);
  if (acquires) bench.machine.acquireFlag(kSecond, kGate);
  touch(bench.machine, kSecond, AccessKind::Read);
  CHECK(bench.rules() == (acquires ? Rules{} : Rules{"gpu-race"}));
}

TEST_CASE("a fault that rests on a guess is no error") {
  const bool wholeRunIsGuessed = GENERATE(true, false);
  Bench bench;
  if (wholeRunIsGuessed) bench.machine.restOn("The branch is taken.");
  touch(bench.machine, kFirst, AccessKind::Write, {.guessed = !wholeRunIsGuessed});
  touch(bench.machine, kSecond, AccessKind::Read);
  CHECK(bench.report().is(Property::RaceFree, Outcome::Undecided));
}

TEST_CASE("a stalled collective is at fault unless the threads that it lacks are stuck") {
  const bool othersAreStuck = GENERATE(true, false);
  Bench bench;
  bench.machine.initMbarrier(kLeader, SiteId(0), kGate.address, 1);
  bench.syncAll();
  bench.machine.collective(kFirst, SiteId(1), Group::Cta, Orders::Nothing);
  if (othersAreStuck) {
    bench.machine.waitPhase(kSecond, SiteId(2), kGate.address, 0);
  } else {
    bench.machine.exit(kSecond);
  }
  REQUIRE(bench.machine.settle());
  bench.machine.exit(kFirst);
  REQUIRE_FALSE(bench.machine.settle());
  bench.machine.finish();
  CHECK(bench.rules() == Rules{othersAreStuck ? "gpu-deadlock" : "gpu-partial-collective"});
}

TEST_CASE("what a fault keeps from being checked is undecided") {
  Bench stray;
  Addresses beyond;
  beyond.fill(4096);
  stray.machine.access(kLeader, SiteId(0), {&beyond, 4, AccessKind::Write});
  CHECK(stray.report().is(Property::InBounds, Outcome::Violated));
  CHECK(stray.report().is(Property::RaceFree, Outcome::Undecided));

  Bench miscounted;
  miscounted.machine.barrier(kLeader, SiteId(0), {.count = 48});
  CHECK(miscounted.report().is(Property::DeadlockFree, Outcome::Violated));
  CHECK(miscounted.report().is(Property::Convergent, Outcome::Undecided));
}

}  // namespace causalcheck::gpu
