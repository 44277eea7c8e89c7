// Fails if a generated file of the manual is out of date. With --write, brings them up to date.
#include <fmt/format.h>

#include <map>

#include "causalcheck/driver/output.h"
#include "manual/pages.h"
#include "support/files.h"

namespace causalcheck::manual {
namespace {

int compareOrWrite(bool writes) {
  const std::vector<cli::Command> commands = cli::allCommands();
  std::map<std::string, std::string> pages{{"man/causalcheck.1", mainManPage(commands)},
                                           {"docs/rules.md", rulesPage()},
                                           {"docs/commands.md", commandsPage(commands)},
                                           {"schemas/config.schema.json", configSchema()}};
  for (const cli::Command& command : commands) {
    pages[fmt::format("man/causalcheck-{}.1", command.name)] = commandManPage(command);
  }
  std::filesystem::create_directories(test::projectDirectory() / "man");
  int stale = 0;
  for (const auto& [name, text] : pages) {
    const std::filesystem::path path = test::projectDirectory() / name;
    if (std::filesystem::exists(path) && test::readFile(path) == text) continue;
    if (writes) {
      driver::replaceFile(path, text);
    } else {
      fmt::print("{} is out of date; build the target `manual`\n", name);
      ++stale;
    }
  }
  for (const std::filesystem::path& path : test::filesIn(test::projectDirectory() / "man")) {
    if (pages.contains("man/" + path.filename().string())) continue;
    fmt::print("{} describes no command\n", path.string());
    ++stale;
  }
  return stale == 0 ? 0 : 1;
}

}  // namespace
}  // namespace causalcheck::manual

int main(int argc, char** argv) {
  return causalcheck::manual::compareOrWrite(argc == 2 && std::string_view(argv[1]) == "--write");
}
