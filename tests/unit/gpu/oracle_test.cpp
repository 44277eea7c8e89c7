#include <cstdlib>
#include <map>
#include <set>

#include "causalcheck/analysis/gpu/scope/check.h"
#include "oracles/gpu/interleavings.h"
#include "oracles/gpu/loaded_design.h"
#include "support/test.h"

namespace causalcheck::gpu::oracle {
namespace {

/// Nothing for a report that is undecided without a fault.
std::optional<Behaviour> behaviourOf(const DesignReport& report) {
  if (report.is(Property::DeadlockFree, Outcome::Violated) ||
      report.is(Property::Convergent, Outcome::Violated)) {
    return Behaviour::BadSync;
  }
  if (report.is(Property::RaceFree, Outcome::Violated)) return Behaviour::Races;
  return report.verdict() == Verdict::Clean ? std::optional(Behaviour::Clean) : std::nullopt;
}

int kernelCount(int usual) {
  const char* factor = std::getenv("CAUSALCHECK_ORACLE_FACTOR");
  return usual * (factor != nullptr ? std::atoi(factor) : 1);
}

}  // namespace

TEST_CASE("verdicts equal those of trying every interleaving") {
  std::mt19937 random(6);
  const int count = kernelCount(6000);
  std::map<std::optional<Behaviour>, int> tally;
  std::set<std::string_view> rules;
  for (int round = 0; round < count; ++round) {
    const SmallKernel kernel = randomKernel(random);
    const std::optional<Behaviour> expected = tryEveryInterleaving(kernel, 50'000);
    ++tally[expected];
    if (!expected) continue;
    const std::string text = kernel.json();
    const LoadedDesign design(text);
    const DesignReport report = scope::check(*design);
    for (const Finding& finding : report.findings) rules.insert(finding.rule->id);
    CAPTURE(round, text, int(*expected));
    REQUIRE(behaviourOf(report) == expected);
    if (round % 4 == 0) {
      REQUIRE(behaviourOf(scope::check(*design, {.oneThreadAtATime = true})) == expected);
    }
  }
  CHECK(tally[std::nullopt] < count / 100);
  CHECK(tally[Behaviour::Clean] > count / 8);
  CHECK(tally[Behaviour::Races] > count / 8);
  CHECK(tally[Behaviour::BadSync] > count / 8);
  for (const std::string_view rule :
       {"gpu-barrier-count", "gpu-barrier-reuse", "gpu-deadlock", "gpu-mbarrier-bytes",
        "gpu-mbarrier-lapped", "gpu-mbarrier-over-arrived", "gpu-mbarrier-uninitialised",
        "gpu-partial-barrier", "gpu-race", "gpu-unfinished-copy"}) {
    CAPTURE(rule);
    CHECK(rules.contains(rule));
  }
}

TEST_CASE("skipping repeated trips changes no verdict, and proves endless loops") {
  std::mt19937 random(7);
  std::map<Behaviour, int> tally;
  for (int round = 0; round < kernelCount(2500); ++round) {
    SmallKernel kernel = randomKernel(random);
    kernel.trips = 3;
    if (behaviourOf(scope::check(*LoadedDesign(kernel.json()))) != Behaviour::Clean) continue;
    // Leaving a step out of one late trip puts any fault behind the skipped ones.
    SmallStep& step = kernel.steps[random() % kernel.steps.size()];
    step.skippedTrip = 500;
    kernel.trips = 800;
    const std::optional<Behaviour> expected =
        behaviourOf(scope::check(*LoadedDesign(kernel.json())));
    REQUIRE(expected);
    ++tally[*expected];
    step.skippedTrip += std::int64_t{1} << 50;
    kernel.trips += std::int64_t{1} << 51;
    const std::string text = kernel.json();
    CAPTURE(round, text, int(*expected));
    REQUIRE(behaviourOf(scope::check(*LoadedDesign(text), {.budget = 5'000'000})) == expected);
  }
  CHECK(tally[Behaviour::Clean] > 20);
  CHECK(tally[Behaviour::BadSync] > 20);
}

}  // namespace causalcheck::gpu::oracle
