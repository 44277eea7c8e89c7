#include "causalcheck/causal/access_history.h"

#include <algorithm>
#include <random>
#include <vector>

#include "support/test.h"

namespace causalcheck::causal {
namespace {

struct Recorded {
  Access access;
  Clock clock;
};

/// Accesses by agents that now and then hand over to each other, or all meet at a barrier.
std::vector<Recorded> randomRun(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t bound) {
    return static_cast<std::uint32_t>(random() % bound);
  };
  const Agent agents = 2 + below(seed % 2 == 0 ? 4 : 40);
  const std::uint32_t size = 1 + below(400);
  const std::uint32_t wideOneIn = 1 + below(8);
  const std::uint32_t writeOneIn = 1 + below(30);
  std::vector<Clock> clocks(agents);
  for (Agent agent = 0; agent < agents; ++agent) clocks[agent].tick(agent);
  std::vector<Recorded> run;
  while (run.size() < 150) {
    const Agent agent = below(agents);
    if (below(8) == 0) {
      Clock barrier;
      for (const Clock& clock : clocks) barrier.join(clock);
      clocks.assign(agents, barrier);
      for (Agent each = 0; each < agents; ++each) clocks[each].tick(each);
    } else if (const Agent giver = below(agents); below(3) == 0) {
      clocks[agent].join(clocks[giver]);
      clocks[giver].tick(giver);
    }
    const std::uint64_t begin = below(size);
    run.push_back({{.bytes = {begin, begin + 1 + below(below(wideOneIn) == 0 ? size : 2)},
                    .kind = below(writeOneIn) == 0 ? AccessKind::Write : AccessKind::Read,
                    .stamp = {agent, clocks[agent][agent]},
                    .site = below(2),
                    .peers = below(3) == 0 ? 1U : 0U,
                    .guessed = below(9) == 0},
                   clocks[agent]});
  }
  return run;
}

std::vector<Access> racesByDefinition(std::span<const Recorded> earlier, const Recorded& later) {
  std::vector<Access> races;
  const Access& b = later.access;
  for (const Recorded& recorded : earlier) {
    const Access& a = recorded.access;
    if (a.bytes.intersection(b.bytes).empty() || later.clock.knows(a.stamp)) continue;
    if (a.kind == AccessKind::Read && b.kind == AccessKind::Read) continue;
    if (a.peers == 0 || a.peers != b.peers || a.bytes != b.bytes) races.push_back(a);
  }
  return races;
}

bool anyCertain(std::span<const Access> races) {
  return std::ranges::any_of(races, [](const Access& access) { return !access.guessed; });
}

bool allAmong(std::span<const Access> some, std::span<const Access> all) {
  return std::ranges::all_of(some, [&](const Access& a) { return std::ranges::count(all, a) > 0; });
}

Access accessBy(Agent agent, AccessKind kind, ByteRange bytes) {
  return {.bytes = bytes, .kind = kind, .stamp = {agent, 1}};
}

TEST_CASE("an access gets a report exactly if it races, and every report is a race") {
  const bool announced = GENERATE(false, true);
  std::size_t racing = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const std::vector<Recorded> run = randomRun(seed);
    AccessHistory history;
    std::vector<ByteRange> ranges;
    ranges.reserve(run.size());
    for (const Recorded& step : run) ranges.push_back(step.access.bytes);
    if (announced) history.expect(3, ranges);
    for (std::size_t at = 0; at < run.size(); ++at) {
      if (at == run.size() / 2) history = AccessHistory(history);
      const auto expected = racesByDefinition(std::span(run).first(at), run[at]);
      const auto found = history.record(3, run[at].access, {.clock = run[at].clock.epochs()});
      racing += expected.empty() ? 0U : 1U;
      if (found.empty() != expected.empty() || anyCertain(found) != anyCertain(expected) ||
          !allAmong(found, expected)) {
        FAIL("seed " << seed << ", access " << at);
      }
    }
  }
  CHECK(racing > 10000);
}

TEST_CASE("accesses that a source is known to follow still race with who does not know it") {
  constexpr Agent kWriters = 20;
  constexpr Agent kJoiner = kWriters;
  AccessHistory history;
  Clock joined;
  for (Agent writer = 0; writer < kWriters; ++writer) {
    Access write = accessBy(writer, AccessKind::Write, {0, 4});
    write.site = writer;
    write.peers = 1;
    REQUIRE(history.record(0, write, {.clock = {}}).empty());
    joined.tick(writer);
  }
  const Stamp join = joined.tick(kJoiner);
  const auto read = [&](Agent reader, const Viewpoint& view) {
    return history.record(0, accessBy(reader, AccessKind::Read, {0, 4}), view).size();
  };
  CHECK(read(30, {.clock = joined.epochs(), .source = join}) == 0);
  int questions = 0;
  const std::function<bool(Stamp)> ask = [&](Stamp stamp) {
    ++questions;
    return joined.knows(stamp);
  };
  CHECK(read(31, {.beyond = &ask}) == 0);
  CHECK(questions == 1);
  CHECK(read(32, {.clock = joined.epochs().first(kWriters)}) == 0);
  CHECK(read(33, {.clock = joined.epochs().first(kWriters - 3)}) == 3);
  history.forget(0);
  CHECK(read(34, {}) == 0);
}

TEST_CASE("a history that forgets after a race still finds the first one") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    const std::vector<Recorded> run = randomRun(seed);
    AccessHistory history(AccessHistory::AfterRace::Forget);
    bool raced = false;
    for (std::size_t at = 0; at < run.size() && !raced; ++at) {
      raced = !racesByDefinition(std::span(run).first(at), run[at]).empty();
      const auto found = history.record(0, run[at].access, {.clock = run[at].clock.epochs()});
      REQUIRE(found.empty() == !raced);
    }
  }
}

TEST_CASE("ranges that only touch, other buffers and cleared accesses do not race") {
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 63U;
  AccessHistory history;
  CHECK(history.record(0, accessBy(0, AccessKind::Write, {0, kHuge}), {}).empty());
  CHECK(history.record(0, accessBy(1, AccessKind::Write, {kHuge, kHuge + 4}), {}).empty());
  CHECK(history.record(1, accessBy(1, AccessKind::Write, {0, 4}), {}).empty());
  CHECK(history.record(0, accessBy(2, AccessKind::Read, {kHuge - 1, kHuge + 1}), {}).size() == 2);
  history.clear();
  CHECK(history.record(0, accessBy(3, AccessKind::Write, {0, kHuge}), {}).empty());
}

TEST_CASE("a viewpoint knows its own agent, its clock, and what lies beyond it") {
  AccessHistory history;
  for (Agent reader = 0; reader < 4; ++reader) {
    history.record(0, accessBy(reader, AccessKind::Read, {0, 4}), {});
  }
  const std::vector<Epoch> clock{1};
  const std::function<bool(Stamp)> beyond = [](Stamp stamp) { return stamp.agent == 2; };
  const auto races = history.record(0, accessBy(1, AccessKind::Write, {0, 4}),
                                    {.clock = clock, .self = 1, .beyond = &beyond});
  REQUIRE(races.size() == 1);
  CHECK(races.front().stamp.agent == 3);
}

}  // namespace
}  // namespace causalcheck::causal
