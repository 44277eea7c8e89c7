#pragma once

#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {

/// One error, `cfg-use-not-dominated`, in the block `join`.
inline std::string faultyGraph(const std::string& extraKeys = "", const std::string& value = "x") {
  return R"({"kind": "cfg", "version": 1, "name": "f", "entry": "a", "blocks": [
    {"id": "a", "succs": ["then", "join"]},
    {"id": "then", "succs": ["join"], "defs": [")" +
         value + R"("]},
    {"id": "join", "succs": [], "uses": [")" +
         value + "\"]" + extraKeys + "}]}";
}

constexpr std::string_view kCleanGraph =
    R"({"kind": "cfg", "version": 1, "entry": "a", "blocks": [{"id": "a", "succs": []}]})";
/// One warning, `cfg-unreachable-block`.
constexpr std::string_view kUntidyGraph = R"({"kind": "cfg", "version": 1, "entry": "a",
    "blocks": [{"id": "a", "succs": []}, {"id": "spare", "succs": []}]})";

/// A directory of files in which `check` is run.
struct Project : ScratchDirectory {
  ProcessResult check(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"env", "-C", path(), causalcheckBinary(), "check"});
    return runProcess(arguments);
  }
  nlohmann::json designs(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--format", "json"});
    const ProcessResult result = check(arguments);
    CAPTURE(result.err);
    REQUIRE_FALSE(result.out.empty());
    return nlohmann::json::parse(result.out)["designs"];
  }
};

}  // namespace causalcheck::test
