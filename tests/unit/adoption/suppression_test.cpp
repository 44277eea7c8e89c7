#include "unit/adoption/project.h"

namespace causalcheck::test {
namespace {

void checkSetAside(const nlohmann::json& design, const std::string& by) {
  CHECK(design["findings"].empty());
  REQUIRE(design["suppressed"].size() == 1);
  CHECK(design["suppressed"][0]["by"] == by);
  CHECK(design["properties"]["well-formed"] == "violated");
  CHECK(design["verdict"] == "faulty");
}

TEST_CASE("selection changes the exit status, never the verdict") {
  const Project project;
  project.write("f.json", faultyGraph());
  project.write("untidy.json", kUntidyGraph);
  project.write("cut.json", R"({"kind": "cfg")");
  CHECK(project.check({"f.json", "--select", "cfg"}).status == 1);
  CHECK(project.check({"f.json", "--select", "kernel,timeline-*"}).status == 0);
  CHECK(project.check({"f.json", "--ignore", "cfg", "--select", "cfg-use"}).status == 1);
  checkSetAside(project.designs({"f.json", "--ignore", "CFG"})[0], "selection");
  CHECK(project.check({"cut.json", "--ignore", "all"}).status == 2);
  CHECK(contains(project.check({"f.json", "--ignore", "cf"}).err, "no rule `cf`"));
  CHECK(project.check({"untidy.json"}).status == 0);
  CHECK(project.check({"untidy.json", "--fail-on", "warning"}).status == 1);
}

TEST_CASE("an annotation applies to its own element and needs a reason") {
  const Project project;
  project.write("f.json", faultyGraph(R"(, "x-causalcheck-ignore": {"cfg": "Known."})"));
  const nlohmann::json design = project.designs({"f.json"})[0];
  checkSetAside(design, "annotation");
  CHECK(design["suppressed"][0]["reason"] == "Known.");
  CHECK(project.check({"f.json"}).status == 0);

  project.write("f.json",
                faultyGraph(R"(}, {"id": "other", "x-causalcheck-ignore": {"cfg-use": "Known."})"));
  const ProcessResult elsewhere = project.check({"f.json"});
  CHECK(elsewhere.status == 1);
  CHECK(contains(elsewhere.out, "input-unused-suppression"));

  project.write("f.json", faultyGraph(R"(, "x-causalcheck-ignore": {"cfg": " "})"));
  CHECK(project.check({"f.json"}).status == 2);
}

TEST_CASE("a comment applies to its own line or to the next") {
  const Project project;
  const auto status = [&project](const std::string& before, const std::string& beside) {
    project.write("d.mlir", "aie.device(npu2) {\r\n%t = aie.tile(0, 1)\r\naie.switchbox(%t) {\r\n" +
                                before + "\r\naie.connect<South : 0, North : 1> " + beside +
                                "\r\n}}");
    return project.check({"d.mlir"}).status;
  };
  const std::string comment = "// causalcheck-ignore: aie-illegal-connection -- A new device.";
  CHECK(status("", "") == 1);
  CHECK(status("", comment) == 0);
  CHECK(status(comment + "\r\n// more", "") == 0);
  CHECK(status("aie.connect<South : 2, North : 2> " + comment, "") == 1);
  CHECK(status("", "// causalcheck-ignore: aie-illegal-connection") == 2);
  CHECK(status("", "// causalcheck-ignore: aie-ilegal -- why") == 2);
}

TEST_CASE("a baseline survives moved lines, lets new findings through and lists stale ones") {
  const Project project;
  project.write("designs/f.json", faultyGraph());
  project.write("designs/g.json", faultyGraph());
  CHECK(project.check({"designs", "--write-baseline", "known.json"}).status == 0);

  project.write("designs/f.json", "\n\n\n" + faultyGraph());
  checkSetAside(project.designs({"./designs/f.json", "--baseline", "known.json"})[0], "baseline");
  CHECK(project.check({".", "--baseline", "known.json"}).status == 0);

  project.write("designs/f.json", faultyGraph("", "y"));
  const ProcessResult changed = project.check({"designs", "--baseline", "known.json"});
  CHECK(changed.status == 1);
  CHECK(contains(changed.out, "input-stale-baseline"));

  // Recording one file keeps the entries of the other.
  CHECK(project.check({"designs/f.json", "--write-baseline", "known.json"}).status == 0);
  CHECK(project.check({"designs", "--baseline", "known.json", "--fail-on", "note"}).status == 0);

  std::filesystem::remove(project.path() / "designs" / "g.json");
  CHECK(contains(project.check({"designs", "--baseline", "known.json"}).err, "designs/g.json"));
}

TEST_CASE("--write-baseline does not overwrite a file that is no baseline") {
  const Project project;
  const std::string design = project.write("f.json", faultyGraph());
  CHECK(project.check({"f.json", "--write-baseline", "f.json"}).status == 2);
  CHECK(readFile(design) == faultyGraph());
}

}  // namespace
}  // namespace causalcheck::test
