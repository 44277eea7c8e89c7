#include <fmt/format.h>

#include "causalcheck/diag/rule.h"
#include "causalcheck/support/split.h"
#include "causalcheck/support/version.h"
#include "manual/pages.h"

namespace causalcheck::manual {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  for (const char byte : text) {
    if (byte == '-') {
      escaped += "\\-";
    } else if (byte == '\\') {
      escaped += "\\e";
    } else if (byte != '`') {
      escaped += byte;
    }
  }
  return escaped;
}

std::string manHeader(std::string_view name, std::string_view summary, std::string_view synopsis) {
  return fmt::format(
      ".TH {0} 1 \"\" \"causalcheck {1}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n"
      ".SH SYNOPSIS\n.B causalcheck\n{3}\n",
      roff(name), version(), roff(summary), roff(synopsis));
}

std::string manItem(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string manExamples(std::string_view examples) {
  std::string text = ".SH EXAMPLES\n.nf\n";
  for (const std::string_view line : split(examples, "\n")) text += roff(line) + '\n';
  return text + ".fi\n";
}

}  // namespace

std::string mainManPage(std::span<const cli::Command> commands) {
  std::string page =
      manHeader("causalcheck", "find hangs, races and broken orders in accelerator designs",
                "COMMAND [OPTION]... [OPERAND]...");
  page +=
      ".SH DESCRIPTION\n"
      "causalcheck reads AMD AIE designs (MLIR), GPU kernels (PTX), control flow graphs (DOT) and\n"
      "its own JSON formats, without running them.\n"
      "Each property that it checks holds, is violated with a witness, or is undecided with the\n"
      "reason.\n"
      ".SH COMMANDS\n";
  for (const cli::Command& command : commands) {
    page += manItem(command.name,
                    fmt::format("{}. See causalcheck-{}(1).", command.summary, command.name));
  }
  page += ".SH OPTIONS\n" + manItem("--help", "Print help, also after a command.") +
          manItem("--version", "Print the version.");
  page += ".SH EXIT STATUS\nThe first that applies:\n" +
          manItem("2", "Wrong usage, or an input that cannot be read.") +
          manItem("1", "An error was found; --fail-on sets the severity.") +
          manItem("3", "A property is undecided; --allow-undecided makes this 0.") +
          manItem("0", "Otherwise.");
  page += ".SH ENVIRONMENT\n" + manItem("NO_COLOR", "If it is not empty, terminals get no colour.");
  page += ".SH FILES\n" + manItem(".causalcheck.json",
                                  "Options of check, from the directory of a design or the nearest "
                                  "one above it. causalcheck schema config prints the format.");
  page += ".SH RULES\n";
  for (const Rule* rule : allRules()) {
    page += manItem(rule->id, fmt::format("({}) {}", nameOf(rule->severity), rule->summary));
  }
  return page + manExamples(commands.front().examples);
}

std::string commandManPage(const cli::Command& command) {
  std::string page = manHeader(fmt::format("causalcheck-{}", command.name), command.summary,
                               cli::synopsisOf(command));
  if (!command.options.empty()) page += ".SH OPTIONS\n";
  for (const driver::Option& option : command.options)
    page += manItem(cli::synopsisOf(option), option.help);
  return page + manExamples(command.examples) + ".SH SEE ALSO\n.BR causalcheck (1)\n";
}

}  // namespace causalcheck::manual
