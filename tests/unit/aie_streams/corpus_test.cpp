#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

#include "causalcheck/driver/check.h"
#include "support/check.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

nlohmann::json streamsOf(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"streams", "--format", "json"});
  const ProcessResult result = runCausalcheck(arguments);
  CAPTURE(result.err);
  REQUIRE(result.status == 0);
  return nlohmann::json::parse(result.out)["devices"][0];
}

std::string flowEnd(const nlohmann::json& port) {
  return fmt::format("{},{},{},{}", port["column"].get<int>(), port["row"].get<int>(),
                     port["bundle"].get<std::string>(), port["channel"].get<int>());
}

TEST_CASE("every routing that hung has a hazard, and no plain pass has one") {
  REQUIRE_CORPUS();
  const std::filesystem::path folder = corpusDirectory() / "aie" / "hardware";
  int hangs = 0;
  int passes = 0;
  for (const std::vector<std::string>& row : readTable(folder / "index.tsv")) {
    CAPTURE(row[0]);
    const std::string design = folder / (row[0] + ".mlir");
    const std::string routing = folder / (row[0] + ".routing.mlir");
    const nlohmann::json hazards = streamsOf({design, "--routing", routing})["hazards"];
    if (row[1] == "HANG") {
      ++hangs;
      REQUIRE_FALSE(hazards.empty());
      CHECK(hazards[0]["kind"] == "hold-cycle");
    } else if (row[2] == "no") {
      ++passes;
      CHECK(hazards.empty());
    }
    driver::Arguments arguments;
    arguments.set(driver::kRoutingOption, {routing});
    CHECK(checkFile(design, arguments).designs.at(0).is(Property::Routed, Outcome::Holds));
  }
  CHECK(hangs == 26);
  CHECK(passes == 35);
}

TEST_CASE("every listed flow of a routed design is traced, with no routing fault") {
  REQUIRE_CORPUS();
  const auto lists = filesIn(corpusDirectory() / "aie" / "routed", ".flows");
  REQUIRE(lists.size() == 22);
  for (const std::filesystem::path& list : lists) {
    CAPTURE(list);
    const std::filesystem::path design = std::filesystem::path(list).replace_extension(".mlir");
    std::set<std::string> traced;
    const nlohmann::json device = streamsOf({design});
    for (const nlohmann::json& stream : device["streams"]) {
      if (stream["traced"] != true) continue;
      traced.insert(flowEnd(stream["source"]) + " -> " + flowEnd(stream["destination"]) +
                    (stream["id"].is_null() ? "" : " id=" + stream["id"].dump()));
    }
    std::istringstream lines(readFile(list));
    for (std::string flow; std::getline(lines, flow);) {
      if (const std::size_t old = flow.find("Ctrl"); old != std::string::npos) {
        flow.replace(old, 4, "TileControl");
      }
      CAPTURE(flow);
      CHECK(traced.contains(flow));
    }
    CHECK_FALSE(checkFile(design).designs.at(0).is(Property::Routed, Outcome::Violated));
  }
}

TEST_CASE("each routing fault is one error, and its twin has none") {
  REQUIRE_CORPUS();
  const auto [name, rule] = GENERATE(table<std::string, std::string>({
      {"rule_shadow", "aie-rule-shadowed"},
      {"duplicate_destination", "aie-port-conflict"},
      {"circuit_and_packet", "aie-port-conflict"},
      {"arbiter_mismatch", "aie-arbiter-mismatch"},
  }));
  const std::filesystem::path folder = corpusDirectory() / "aie" / "faults";
  CHECK(rulesIn(checkFile(folder / (name + ".bad.mlir")), Severity::Error) == std::vector{rule});
  CHECK(checkFile(folder / (name + ".ok.mlir")).designs.at(0).verdict() == Verdict::Clean);
}

TEST_CASE("a directory check joins each design with its routing") {
  const ScratchDirectory scratch;
  for (const char* name : {"join.mlir", "join.routing.mlir"}) {
    scratch.write(name, readFile(projectDirectory() / "examples" / "aie" / name));
  }
  const ProcessResult result = runCausalcheck({"check", scratch.path(), "--format", "json"});
  const nlohmann::json designs = nlohmann::json::parse(result.out)["designs"];
  REQUIRE(designs.size() == 1);
  CHECK(designs[0]["properties"]["routed"] == "holds");
  CHECK(designs[0]["properties"]["deadlock-free"] == "violated");
}

}  // namespace
}  // namespace causalcheck::test
