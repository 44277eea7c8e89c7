#include <nlohmann/json.hpp>

#include "causalcheck/diag/rule.h"
#include "support/process.h"
#include "support/test.h"
#include "unit/cases/case_file.h"

namespace causalcheck::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> designsIn(const fs::path& directory) {
  std::vector<fs::path> files = filesIn(projectDirectory() / directory);
  std::erase_if(files, [](const fs::path& file) {
    const std::string name = file.filename();
    const fs::path extension = file.extension();
    return contains(name, ".routing.") || contains(name, ".aux.") || name.starts_with('.') ||
           (extension != ".json" && extension != ".mlir" && extension != ".ptx" &&
            extension != ".dot");
  });
  return files;
}

std::vector<fs::path> ruleExamples(const Rule& rule, std::string_view variant) {
  static const std::vector<fs::path> all = designsIn("examples/rules");
  std::vector<fs::path> own = all;
  std::erase_if(own, [&](const fs::path& file) {
    return file.stem() != std::string(rule.id).append(variant);
  });
  return own;
}

bool fires(const Rule& rule, const nlohmann::json& report) {
  for (const nlohmann::json& design : report["designs"]) {
    for (const nlohmann::json& finding : design["findings"]) {
      if (finding["rule"] == std::string(rule.id)) return true;
    }
  }
  return false;
}

TEST_CASE("each case file and example reports exactly what it expects") {
  std::vector<fs::path> files = designsIn("tests/cases");
  for (const fs::path& example : designsIn("examples")) {
    if (example.parent_path().filename() != "rules") files.push_back(example);
  }
  REQUIRE(!files.empty());
  for (const fs::path& path : files) {
    CAPTURE(path);
    const CaseFile file(path);
    const nlohmann::json report = file.check();
    CHECK(file.reported(report) == file.expected());
    if (const std::optional<std::string>& verdict = file.verdict()) {
      for (const nlohmann::json& design : report["designs"]) {
        CHECK(design["verdict"].get<std::string>() == *verdict);
      }
    }
  }
}

TEST_CASE("each rule has a firing case and a near miss, and explain shows both") {
  for (const Rule* rule : allRules()) {
    CAPTURE(rule->id);
    const std::vector<fs::path> bad = ruleExamples(*rule, ".bad");
    const std::vector<fs::path> ok = ruleExamples(*rule, ".ok");
    CHECK(bad.size() == 1);
    CHECK(ok.size() == 1);
    if (bad.empty() || ok.empty()) continue;
    CHECK(fires(*rule, CaseFile(bad.front()).check()));
    const nlohmann::json nearMiss = CaseFile(ok.front()).check();
    CHECK_FALSE(fires(*rule, nearMiss));
    CHECK(nearMiss["designs"][0]["verdict"].get<std::string>() != "unreadable");

    const ProcessResult explained = runCausalcheck({"explain", std::string(rule->id)});
    CHECK(contains(explained.out, bad.front().filename().string()));
    CHECK(contains(explained.out, ok.front().filename().string()));
  }
}

TEST_CASE("each rule example belongs to a rule") {
  for (const fs::path& path : designsIn("examples/rules")) {
    CAPTURE(path);
    CHECK(findRule(path.stem().stem().string()) != nullptr);
  }
}

}  // namespace
}  // namespace causalcheck::test
