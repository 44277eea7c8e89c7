#include <algorithm>
#include <span>

#include "causalcheck/support/split.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

TEST_CASE("the README's example is what the program prints") {
  const std::string readme = readFile(projectDirectory() / "README.md");
  const std::size_t start = readme.find("$ causalcheck ");
  REQUIRE(start != std::string::npos);
  const std::vector<std::string_view> lines =
      split(std::string_view(readme).substr(start, readme.find("```", start) - start), "\n");
  const std::vector<std::string_view> words = split(lines.front(), " ");
  std::vector<std::string> command{"env", "-C", projectDirectory(), causalcheckBinary()};
  command.insert(command.end(), words.begin() + 2, words.end());
  const std::string output = runProcess(command).out;

  const std::vector<std::string_view> printed = split(output, "\n");
  auto next = printed.begin();
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (line.find_first_not_of(" .") == std::string_view::npos) continue;
    CAPTURE(line);
    next = std::find(next, printed.end(), line);
    REQUIRE(next != printed.end());
  }
}

TEST_CASE("every link between the pages leads to a file") {
  std::vector<std::filesystem::path> pages = filesIn(projectDirectory() / "docs", ".md");
  pages.push_back(projectDirectory() / "README.md");
  for (const std::filesystem::path& page : pages) {
    const std::string text = readFile(page);
    for (std::size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string target = text.substr(at + 2, text.find_first_of("#)", at) - at - 2);
      if (target.starts_with("http")) continue;
      CAPTURE(page, target);
      CHECK(std::filesystem::exists(page.parent_path() / target));
    }
  }
}

}  // namespace
}  // namespace causalcheck::test
