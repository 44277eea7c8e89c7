#include "causalcheck/causal/frontier.h"

#include <nlohmann/json.hpp>

#include <array>
#include <random>

#include "support/test.h"

namespace causalcheck::causal {
namespace {

using Json = nlohmann::json;

std::uint64_t hexIn(const Json& text) { return std::stoull(text.get<std::string>(), nullptr, 16); }

Frontier frontierIn(const Json& entries) {
  Frontier frontier;
  for (const Json& entry : entries) frontier.push_back({Axis(hexIn(entry[0])), hexIn(entry[1])});
  return frontier;
}

void checkAxisVector(const std::string& op, const Json& in, const Json& out) {
  if (op == "axis_make") {
    const Axis axis(in["session"], in["machine"], static_cast<Domain>(in["domain"].get<int>()),
                    hexIn(in["ordinal"]));
    CHECK(toHex(axis) == out["axis"].get<std::string>());
  } else if (op == "axis_make_queue") {
    CHECK(Axis::ofQueue(in["session"], in["machine"], in["device"], in["queue"]).bits() ==
          hexIn(out["axis"]));
  } else {
    const Axis axis(hexIn(in["axis"]));
    CHECK(axis.session() == out["session"].get<int>());
    CHECK(axis.machine() == out["machine"].get<int>());
    CHECK(static_cast<int>(axis.domain()) == out["domain"].get<int>());
    CHECK(axis.ordinal() == hexIn(out["ordinal"]));
    if (axis.domain() != Domain::Queue) return;
    CHECK(axis.device() == out["device"].get<int>());
    CHECK(axis.queue() == out["queue"].get<int>());
  }
}

void checkFrontierVector(const std::string& op, const Json& in, const Json& out) {
  constexpr std::array kValidities{"ok", "unsorted", "zero_epoch"};
  constexpr std::array kOrders{"equal", "before", "after", "concurrent"};
  if (op == "validate") {
    const Validity validity = validate(frontierIn(in["frontier"]));
    CHECK(out["result"].get<std::string>() == kValidities.at(static_cast<std::size_t>(validity)));
  } else if (op == "compare") {
    const Order order = compare(frontierIn(in["a"]), frontierIn(in["b"]));
    CHECK(out["result"].get<std::string>() == kOrders.at(static_cast<std::size_t>(order)));
  } else if (op == "merge") {
    Frontier target = frontierIn(in["target"]);
    const MergeResult result = merge(target, frontierIn(in["source"]), in["capacity"]);
    CHECK(result.merged == out["ok"].get<bool>());
    CHECK(result.sourceDominates == out["source_dominates"].get<bool>());
    CHECK(target == frontierIn(out["target"]));
  } else if (op == "is_satisfied") {
    CHECK(isSatisfied(frontierIn(in["frontier"]), frontierIn(in["current"])) ==
          out["result"].get<bool>());
  } else {
    REQUIRE(op == "find_undominated");
    const Undominated found =
        findUndominated(frontierIn(in["reference"]), frontierIn(in["target"]), in["capacity"]);
    CHECK(found.count == out["count"].get<std::size_t>());
    CHECK(found.entries == frontierIn(out["entries"]));
  }
}

TEST_CASE("axes and frontiers agree with the answers of IREE's runtime") {
  REQUIRE_CORPUS();
  const Json corpus =
      Json::parse(test::readFile(test::corpusDirectory() / "timeline/frontier-vectors.json"));
  std::size_t checked = 0;
  for (const Json& vector : corpus["vectors"]) {
    const std::string op = vector["op"];
    const bool onAxes = op.starts_with("axis");
    if (!vector["well_formed"].get<bool>() && op != "validate" && !onAxes) continue;
    INFO("vector " << vector["id"].get<int>());
    (onAxes ? checkAxisVector : checkFrontierVector)(op, vector["in"], vector["out"]);
    ++checked;
  }
  CHECK(checked == 386);
}

TEST_CASE("axes of every domain print readably") {
  CHECK(describe(Axis(0x0103000100000000)) == "session 1, machine 3, device 1, queue 0");
  CHECK(describe(Axis(1, 0, Domain::Collective, 7)) ==
        "session 1, machine 0, collective channel 7");
  CHECK(describe(Axis(1, 0, Domain::Epilogue, 2)) == "session 1, machine 0, epilogue 2");
  CHECK(describe(Axis(255, 0, Domain::Host, 9)) == "session 255, machine 0, host context 9");
  CHECK(describe(Axis(0x0000090000000001)) == "session 0, machine 0, domain 9, ordinal 1");
  CHECK(describe(Axis(5)) == "session 0, machine 0, device 0, queue 0, reserved bits 0x5");
}

Clock randomClock(std::mt19937& random) {
  constexpr std::array<Epoch, 4> kEpochs{0, 0, 1, 0x80000001};
  Clock clock;
  for (auto agent = static_cast<Agent>(random() % 12); agent-- > 0;) {
    clock.learn({agent, kEpochs.at(random() % kEpochs.size())});
  }
  return clock;
}

Frontier sparse(const Clock& clock) {
  Frontier frontier;
  for (Agent agent = 0; agent < clock.epochs().size(); ++agent) {
    if (clock[agent] != 0) frontier.push_back({Axis(agent), clock[agent]});
  }
  return frontier;
}

Frontier merged(Frontier a, const Frontier& b) {
  merge(a, b);
  return a;
}

TEST_CASE("dense clocks and sparse frontiers agree, and merging is a join") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Clock first = randomClock(random);
    const Clock second = randomClock(random);
    const Frontier a = sparse(first);
    const Frontier b = sparse(second);
    const Frontier c = sparse(randomClock(random));
    REQUIRE(first.compare(second) == compare(a, b));
    REQUIRE(first.covers(second) == isSatisfied(b, a));
    first.join(second);
    REQUIRE(sparse(first) == merged(a, b));
    REQUIRE(merged(a, b) == merged(b, a));
    REQUIRE(merged(a, a) == a);
    REQUIRE(merged(merged(a, b), c) == merged(a, merged(b, c)));
  }
}

TEST_CASE("a merge past the capacity leaves the target untouched") {
  Frontier target{{Axis(1), 1}};
  CHECK_FALSE(merge(target, Frontier{{Axis(1), 2}, {Axis(2), 1}}, 1).merged);
  CHECK(target == Frontier{{Axis(1), 1}});
}

}  // namespace
}  // namespace causalcheck::causal
