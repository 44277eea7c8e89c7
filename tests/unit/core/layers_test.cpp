#include <map>
#include <set>
#include <sstream>

#include "support/test.h"

namespace causalcheck::test {
namespace {

TEST_CASE("each layer includes only the layers below it") {
  const std::map<std::string, std::set<std::string>> mayInclude{
      {"support", {}},
      {"diag", {"support"}},
      {"graph", {"support"}},
      {"causal", {"support"}},
      {"model", {"support", "graph", "causal"}},
      {"input", {"support", "graph", "model", "diag"}},
      {"analysis", {"support", "graph", "causal", "model", "diag"}},
      {"report", {"support", "diag"}},
      {"driver", {"support", "graph", "causal", "model", "diag", "input", "analysis", "report"}},
      {"cli", {"support", "diag", "report", "driver"}},
  };
  for (const char* tree : {"include/causalcheck", "src"}) {
    for (const std::filesystem::path& file : filesIn(projectDirectory() / tree)) {
      const std::string layer = *file.lexically_relative(projectDirectory() / tree).begin();
      std::istringstream lines(readFile(file));
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("#include \"")) continue;
        std::string used = line.substr(line.find('"') + 1);
        if (used.starts_with("causalcheck/")) used.erase(0, used.find('/') + 1);
        used.erase(used.find('/'));
        CAPTURE(file, line);
        CHECK((used == layer || mayInclude.at(layer).contains(used)));
      }
    }
  }
}

}  // namespace
}  // namespace causalcheck::test
