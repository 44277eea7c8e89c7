#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

std::string ruleExample(const std::string& name) {
  return projectDirectory() / "examples" / "rules" / name;
}

/// An op that no reader knows could synchronise, so the design is undecided.
constexpr std::string_view kUndecidedDesign = R"(aie.device(npu2) {
  %t = aie.tile(0, 2)
  aie.core(%t) {
    "aiex.mystery"() : () -> ()
    aie.end
  }
})";

TEST_CASE("the exit status is the first that applies") {
  const ScratchDirectory scratch;
  const std::string clean = ruleExample("aie-dead-end.ok.mlir");
  const std::string faulty = ruleExample("aie-dead-end.bad.mlir");
  const std::string undecided = scratch.write("undecided.mlir", kUndecidedDesign);
  CHECK(runCausalcheck({"check", clean}).status == 0);
  CHECK(runCausalcheck({"check", clean, undecided}).status == 3);
  CHECK(runCausalcheck({"check", undecided, "--allow-undecided"}).status == 0);
  CHECK(runCausalcheck({"check", undecided, faulty, "--allow-undecided"}).status == 1);

  const ProcessResult mixed =
      runCausalcheck({"check", scratch.path() / "absent.mlir", faulty, "--format", "json"});
  CHECK(mixed.status == 2);
  const nlohmann::json designs = nlohmann::json::parse(mixed.out)["designs"];
  CHECK(designs[0]["verdict"] == "unreadable");
  CHECK(designs[1]["verdict"] == "faulty");
}

TEST_CASE("wrong usage is status 2, with a message on standard error") {
  const auto [arguments, message] = GENERATE(table<std::vector<std::string>, std::string>({
      {std::vector<std::string>(), "Check designs for hangs"},
      {{"check"}, "PATH"},
      {{"check", "a.json", "--format", "xml"}, "xml"},
      {{"explain", "aie-hold-cylce"}, "did you mean `aie-hold-cycle`"},
      {{"schema", "nothing"}, "report"},
      {{"streams", ruleExample("input-syntax.ok.json")}, "is of kind cfg"},
  }));
  const ProcessResult result = runCausalcheck(arguments);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  CHECK(contains(result.err, message));
}

TEST_CASE("files that are not text get a message that names the cause") {
  using namespace std::string_literals;
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {" \r\n", "is empty"},
      {"\xFF\xFE{\0}\0"s, "UTF-16"},
      {"ML\xEFR\x0D"s, "MLIR bytecode"},
      {"\177ELF\2\1", "cubin"},
      {"module {\0}"s, "NUL byte"},
  }));
  const ScratchDirectory scratch;
  const ProcessResult result = runCausalcheck({"check", scratch.write("design.mlir", text)});
  CHECK(result.status == 2);
  CHECK(contains(result.out, cause));
  CHECK(contains(result.out, "design.mlir:1:"));
}

TEST_CASE("standard input and upper-case extensions are read like any file") {
  const std::string design = readFile(ruleExample("aie-dead-end.bad.mlir"));
  const ScratchDirectory scratch;
  CHECK(runCausalcheck({"check", "-"}, design).status == 1);
  CHECK(runCausalcheck({"check", scratch.write("my d\xC3\xA9sign.MLIR", design)}).status == 1);
}

TEST_CASE("--output replaces a file whole, and never an input") {
  const ScratchDirectory scratch;
  const std::string text = readFile(ruleExample("aie-dead-end.ok.mlir"));
  const std::string design = scratch.write("design.mlir", text);
  const std::string output = scratch.write("out.json", "old");
  CHECK(runCausalcheck({"convert", scratch.write("cut.mlir", "module {"), "--output", output})
            .status == 2);
  CHECK(readFile(output) == "old");
  CHECK(runCausalcheck({"convert", design, "--output", output}).status == 0);
  CHECK(nlohmann::json::parse(readFile(output))["kind"] == "aie");
  CHECK(runCausalcheck({"check", design, "--output", design}).status == 2);
  CHECK(readFile(design) == text);
  CHECK(filesIn(scratch.path()).size() == 3);

  const ProcessResult full = runCausalcheck({"check", design, "--output", "/dev/full"});
  CHECK(full.status == 2);
  CHECK(contains(full.err, "No space left"));
}

TEST_CASE("colour is for terminals, and NO_COLOR turns it off") {
  const std::string design = ruleExample("aie-dead-end.bad.mlir");
  const auto onTerminal = [&design](const std::string& noColour) {
    return runProcess({"env", "TERM=xterm", "NO_COLOR=" + noColour,
                       "PROGRAM=" + causalcheckBinary().string(), "DESIGN=" + design, "script",
                       "-qc", R"("$PROGRAM" check "$DESIGN")", "/dev/null"})
        .out;
  };
  CHECK(contains(onTerminal(""), "\x1B[31m"));
  CHECK(contains(onTerminal("1"), "error[aie-dead-end]"));
  CHECK_FALSE(contains(onTerminal("1"), "\x1B["));
  CHECK_FALSE(contains(runCausalcheck({"check", design}).out, "\x1B["));
}

}  // namespace
}  // namespace causalcheck::test
