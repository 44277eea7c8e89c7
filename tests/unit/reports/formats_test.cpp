#include "causalcheck/report/formats.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "causalcheck/diag/picture.h"
#include "causalcheck/support/source.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

using Json = nlohmann::json;

constexpr Rule kRace{"test-race", Severity::Error, Property::RaceFree, "Races.", "Why.", "Order."};
constexpr Rule kHang{"test-hang", Severity::Error, Property::DeadlockFree,
                     "Hangs.",    "Why.",          "Fix."};
constexpr Rule kHint{"test-hint", Severity::Note, std::nullopt, "Hints.", "Why.", "Tidy."};

/// One input with one design, to which a test adds what it needs.
class Sample {
 public:
  explicit Sample(const std::string& path = "a.mlir",
                  const std::string& text = "first\né write\nread\nlast\n")
      : sources_(std::make_shared<Sources>()),
        source_(&sources_->add(path, text)),
        file_{path, sources_, {{.name = "main", .kind = "aie"}}} {
    design().markChecked(Property::RaceFree);
  }

  DesignReport& design() { return file_.designs.front(); }
  SourceFile& source() { return *source_; }
  Span at(std::string_view word) const {
    const std::size_t begin = source_->text().find(word);
    return source_->span(begin, begin + word.size());
  }
  Finding race(std::string message = "`write` races with `read`") const {
    return {
        .rule = &kRace,
        .span = at("write"),
        .subjects = {"write", "read"},
        .message = std::move(message),
        .notes = {{at("read"), "the [other] half"}},
        .witness = {
            {"dma", "starts", at("first")}, {"gpu", "reads", at("read")}, {"dma", "writes", {}}}};
  }

  std::string as(std::string_view format, const std::string& root = {}) const {
    return report::render(format, {&file_, 1}, {.root = root});
  }
  Json sarifRun(const std::string& root = {}) const {
    return Json::parse(as("sarif", root))["runs"][0];
  }
  Json gitlab() const { return Json::parse(as("gitlab")); }
  Json pageData() const {
    const std::string page = as("html");
    const std::size_t begin = page.find('{', page.find("id=\"data\""));
    return Json::parse(page.substr(begin, page.find("</script", begin) - begin));
  }

 private:
  std::shared_ptr<Sources> sources_;
  SourceFile* source_;
  FileReport file_;
};

TEST_CASE("a clean design is a pass in every format") {
  const Sample sample;
  CHECK(sample.sarifRun()["results"] == Json::array());
  CHECK(sample.sarifRun()["invocations"][0]["executionSuccessful"] == true);
  CHECK(sample.gitlab() == Json::array());
  CHECK(sample.as("github") == "causalcheck: 1 design: 1 clean\n");
  CHECK(contains(sample.as("junit"), R"(tests="1" failures="0" errors="0" skipped="0")"));
}

TEST_CASE("an undecided property is a pass in no format") {
  Sample sample;
  sample.design().markUndecided(Property::RaceFree, "the budget ran out");
  const std::string message = "`race-free` is undecided: the budget ran out";
  const Json result = sample.sarifRun()["results"][0];
  CHECK(result["ruleId"] == "undecided");
  CHECK(result["level"] == "warning");
  CHECK(result["message"]["text"] == message);
  CHECK(sample.gitlab()[0]["description"] == message);
  CHECK(sample.gitlab()[0]["location"]["lines"]["begin"] == 1);
  CHECK(sample.as("github").starts_with("::warning file=a.mlir,title=undecided::" + message));
  CHECK(contains(sample.as("junit"), R"(tests="1" failures="0" errors="1" skipped="0")"));
  CHECK(sample.pageData()["designs"][0]["entries"][0]["level"] == "undecided");
}

TEST_CASE("an unreadable input is an error even if its findings were taken away") {
  Sample sample;
  sample.design().unreadable = true;
  const Json run = sample.sarifRun();
  CHECK(run["results"][0]["level"] == "error");
  CHECK(run["invocations"][0]["executionSuccessful"] == false);
  CHECK(run["invocations"][0]["toolExecutionNotifications"].size() == 1);
  CHECK(sample.gitlab()[0]["severity"] == "blocker");
  CHECK(sample.as("github").starts_with("::error file=a.mlir,title=input-unreadable::"));
  CHECK(contains(sample.as("junit"), R"(<error type="unreadable")"));
}

TEST_CASE("a suppressed error opens no alert, and is no passing test") {
  Sample sample;
  sample.design().add(sample.race());
  sample.design().suppressed.push_back(
      {sample.race(), Suppressed::By::Annotation, "a <known> one"});
  sample.design().findings.clear();
  CHECK(sample.sarifRun()["results"].empty());
  CHECK(sample.gitlab().empty());
  CHECK(sample.as("github") == "causalcheck: 1 design: 1 faulty; 1 suppressed finding\n");
  CHECK(contains(sample.as("junit"), R"(tests="1" failures="0" errors="0" skipped="1")"));
  CHECK(contains(sample.as("junit"), "a &lt;known&gt; one"));
  CHECK(sample.pageData()["designs"][0]["entries"][0]["reason"] == "a <known> one");
}

TEST_CASE("SARIF counts columns in code points, links notes and escapes messages") {
  Sample sample;
  sample.design().add(sample.race("at {dma:4} [x](y)"));
  const Json result = sample.sarifRun()["results"][0];
  CHECK(result["locations"][0]["physicalLocation"]["region"] ==
        Json{{"startLine", 2}, {"startColumn", 3}, {"endLine", 2}, {"endColumn", 8}});
  CHECK(result["message"]["text"] == "at {{dma:4}} [x\\](y)\n[the \\[other\\] half](1)");
  CHECK(result["relatedLocations"][0]["id"] == 1);
  CHECK(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 3);
}

TEST_CASE("SARIF gives a race a flow for each actor, and a hang a single flow") {
  Sample sample;
  Finding hang = sample.race();
  hang.rule = &kHang;
  sample.design().addAll({sample.race(), hang});
  const Json results = sample.sarifRun()["results"];
  const Json& flows = results[0]["codeFlows"][0]["threadFlows"];
  REQUIRE(flows.size() == 2);
  const Json& unplaced = flows[0]["locations"][1];
  CHECK(unplaced["executionOrder"] == 3);
  CHECK(unplaced["location"]["message"]["text"] == "3. dma: writes");
  CHECK(unplaced["location"]["physicalLocation"]["region"]["startLine"] == 2);
  CHECK(results[1]["codeFlows"][0]["threadFlows"].size() == 1);
  CHECK(results[1]["ruleIndex"] == 1);
}

TEST_CASE("a SARIF log that GitHub would refuse keeps what matters most, and says so") {
  Sample sample;
  sample.design().addAll(std::vector<Finding>(25'000, {.rule = &kHint, .message = "m"}));
  sample.design().add(sample.race());
  const std::string log = sample.as("sarif");
  CHECK(contains(log, "`write` races with `read`"));
  CHECK(contains(log, "leaves out 1."));
  CHECK(contains(log, "-24999\""));
  CHECK_FALSE(contains(log, "-25000\""));
}

TEST_CASE("paths are relative to the root, through links, and absolute outside it") {
  const ScratchDirectory scratch;
  scratch.write("root/my é.mlir", "");
  std::filesystem::create_directory_symlink(scratch.path() / "root", scratch.path() / "link");
  Sample sample((scratch.path() / "link/./my é.mlir").string());
  sample.design().add(sample.race());
  const auto uriFrom = [&](const char* root) -> std::string {
    const Json result = sample.sarifRun((scratch.path() / root).string())["results"][0];
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
  };
  CHECK(uriFrom("root") == "my%20%C3%A9.mlir");
  CHECK(uriFrom("link/") == "my%20%C3%A9.mlir");
  CHECK(uriFrom("") == "root/my%20%C3%A9.mlir");
  CHECK(uriFrom("elsewhere").starts_with("file:///"));
}

TEST_CASE("fingerprints survive moved lines and new wording, and tell twins apart") {
  Sample before;
  before.design().addAll({before.race(), before.race()});
  Sample after("./a.mlir", "\n\nread first write");
  after.design().add(after.race("other words"));
  Sample elsewhere("b.mlir");
  elsewhere.design().add(elsewhere.race());
  const Json first = before.gitlab()[0]["fingerprint"];
  CHECK(first == after.gitlab()[0]["fingerprint"]);
  CHECK(first != before.gitlab()[1]["fingerprint"]);
  CHECK(first != elsewhere.gitlab()[0]["fingerprint"]);
  CHECK(contains(before.as("junit"), "name=\"test-race (write, read) #2\""));
}

TEST_CASE("a workflow command stays on one line, and has columns only within a line") {
  Sample sample("a,b:c.mlir");
  Finding wide{.rule = &kHint, .span = sample.at("write\nread"), .message = "wide"};
  sample.design().addAll({sample.race("100%\n::error::x"), wide});
  const std::string log = sample.as("github");
  CHECK(std::ranges::count(log, '\n') == 3);
  CHECK(log.starts_with(
      "::error file=a%2Cb%3Ac.mlir,line=2,endLine=2,col=3,endColumn=8,title=test-race::"
      "100%25\\n::error::x%0A"));
  CHECK(contains(log, "2. gpu: reads"));
  CHECK(contains(log, "\n::notice file=a%2Cb%3Ac.mlir,line=2,endLine=3,title=test-hint::wide"));
  CHECK(log.ends_with("causalcheck: 1 design: 1 faulty; 1 error and 1 note\n"));
}

TEST_CASE("every format shows the place that generated text came from") {
  Sample sample;
  sample.source().setOrigin(sample.at("write"), sample.source().addOrigin({"gemm.py", {12, 5}}));
  sample.design().add(sample.race());
  for (const char* format : {"sarif", "github", "junit", "gitlab", "html"}) {
    CAPTURE(format);
    CHECK(contains(sample.as(format), "gemm.py:12:5"));
  }
  const Json place = sample.sarifRun()["results"][0]["relatedLocations"][0]["physicalLocation"];
  CHECK(place["artifactLocation"]["uri"] == "gemm.py");
  CHECK(place["region"]["startLine"] == 12);
}

TEST_CASE("JUnit holds nothing that XML forbids") {
  Sample sample;
  sample.design().add(sample.race("<&\"\x01\xff\uFFFF>"));
  CHECK(contains(sample.as("junit"), "message=\"&lt;&amp;&quot;\\u0001\\xff\uFFFD&gt;\""));
}

TEST_CASE("the page's data cannot end its script element, and has the lines around a finding") {
  Sample sample("a.mlir", "first\r\n\r\né write\r\nread\r\n");
  Finding finding = sample.race("</script><!-- {{data}}");
  finding.picture = std::make_shared<Picture>(Picture{.warps = {{0x80000001U, 2}}});
  sample.design().add(finding);
  const Json entry = sample.pageData()["designs"][0]["entries"][0];
  CHECK(entry["message"] == finding.message);
  CHECK(entry["place"]["above"] == Json::array({"first", ""}));
  CHECK(entry["place"]["excerpt"] == Json::array({"é ", "write", ""}));
  CHECK(entry["place"]["below"] == Json::array({"read"}));
  CHECK(entry["picture"]["warps"][0]["active"] == 0x80000001U);
}

TEST_CASE("a very long line adds little to the page") {
  const std::string filler(100'000, 'x');
  Sample sample("a.mlir", "first\n" + filler + " write " + filler + "\nread");
  sample.design().add(sample.race());
  CHECK(sample.pageData().dump().size() < 2'000);
}

}  // namespace
}  // namespace causalcheck::test
