#include <fmt/format.h>

#include "causalcheck/driver/help_topics.h"
#include "manual/pages.h"

namespace causalcheck::manual {
namespace {

std::string inCell(std::string_view text) {
  std::string escaped;
  for (const char byte : text) escaped += byte == '|' ? "\\|" : std::string(1, byte);
  return escaped;
}

std::string ruleSection(const Rule& rule) {
  std::string text =
      fmt::format("\n## {}\n\n{} {}\n\n{}\n", rule.id, rule.summary, rule.explanation, rule.help);
  const EmbeddedFile* bad = driver::exampleOf(rule, "bad");
  const EmbeddedFile* ok = driver::exampleOf(rule, "ok");
  if (bad == nullptr || ok == nullptr) return text;
  return text + fmt::format("\nExamples: [reported](../{}), [not reported](../{}).\n", bad->path,
                            ok->path);
}

}  // namespace

std::string rulesPage() {
  std::string page =
      "# Rules\n\n"
      "This page is made from the rule catalogue. `causalcheck explain RULE` prints a rule with "
      "its\n"
      "examples. A finding that is only `possible` is at most a warning, and leaves its property\n"
      "undecided.\n\n"
      "| Rule | Severity | Property | Finds |\n|---|---|---|---|\n";
  std::string sections;
  for (const Rule* rule : allRules()) {
    page += fmt::format("| [{0}](#{0}) | {1} | {2} | {3} |\n", rule->id, nameOf(rule->severity),
                        rule->property ? nameOf(*rule->property) : "", inCell(rule->summary));
    sections += ruleSection(*rule);
  }
  return page + sections;
}

std::string commandsPage(std::span<const cli::Command> commands) {
  std::string page =
      "# Commands\n\n"
      "This page is made from the option tables, like `--help` and the man pages. `-` stands for\n"
      "standard input. Results go to standard output or `--output`, and trouble to standard "
      "error.\n";
  for (const cli::Command& command : commands) {
    page += fmt::format("\n## {}\n\n{}.\n\n    causalcheck {}\n", command.name, command.summary,
                        cli::synopsisOf(command));
    if (!command.options.empty()) page += "\n| Option | Meaning |\n|---|---|\n";
    for (const driver::Option& option : command.options) {
      page += fmt::format("| `{}` | {} |\n", inCell(cli::synopsisOf(option)), inCell(option.help));
    }
    page += fmt::format("\n```sh\n{}{}```\n", command.examples,
                        command.examples.ends_with('\n') ? "" : "\n");
  }
  return page;
}

}  // namespace causalcheck::manual
