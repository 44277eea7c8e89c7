#include "cli/completion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "causalcheck/driver/help_topics.h"
#include "causalcheck/support/split.h"
#include "causalcheck/support/text.h"

namespace causalcheck::cli {
namespace {

using driver::Option;

/// The words that can stand for a placeholder, separated by spaces; empty for free text.
std::string wordsFor(std::string_view placeholder) {
  if (placeholder == "SHELL") return "bash zsh fish";
  if (placeholder == "KIND") return fmt::to_string(fmt::join(driver::schemaNames(), " "));
  if (!placeholder.starts_with("RULE")) return {};
  return fmt::to_string(fmt::join(driver::ruleIds(), " "));
}

std::string wordsFor(const Option& option) {
  if (option.choices.empty()) return wordsFor(option.placeholder);
  return fmt::to_string(fmt::join(split(option.choices, "|"), " "));
}

bool takesFiles(const Command& command) {
  return command.operand == "FILE" || command.operand == "PATH";
}

/// For use between single quotes, with a backslash before each of `special`.
std::string shellEscaped(std::string_view text, std::string_view special = {}) {
  std::string escaped;
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) escaped += '\\';
    escaped += byte == '\'' ? R"('\'')" : std::string(1, byte);
  }
  return escaped;
}

std::string bashCase(const Command& command) {
  std::string names = "--help";
  std::string values;
  for (const Option& option : command.options) {
    names += fmt::format(" --{}", option.name);
    if (option.takes == Option::Takes::Nothing) continue;
    values += fmt::format("        --{}) words='{}' ;;\n", option.name, wordsFor(option));
  }
  return fmt::format(
      "    {})\n      case $previous in\n{}"
      "        *) if [[ $current == -* ]]; then words='{}'; else words='{}'; fi ;;\n"
      "      esac ;;\n",
      command.name, values, names, wordsFor(command.operand));
}

std::string bashScript(std::span<const Command> commands) {
  std::string names = "--help --version";
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format(" {}", command.name);
    cases += bashCase(command);
  }
  return fmt::format(R"(_causalcheck() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}'; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _causalcheck causalcheck
)",
                     cases, names);
}

std::string zshOption(const Option& option) {
  const std::string words = wordsFor(option);
  std::string value = words.empty() ? ":value: " : ":value:(" + words + ")";
  if (option.takes == Option::Takes::Path) value = ":file:_files";
  if (option.takes == Option::Takes::TwoTexts) value += value;
  if (option.takes == Option::Takes::Nothing) value.clear();
  return fmt::format(" \\\n      '{}--{}[{}]{}'",
                     option.takes == Option::Takes::RepeatedText ? "*" : "", option.name,
                     shellEscaped(option.help, "[]:\\"), value);
}

std::string zshScript(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, shellEscaped(command.summary, ":"));
    cases += fmt::format("    {}) _arguments '--help[Print help]'", command.name);
    for (const Option& option : command.options) cases += zshOption(option);
    if (takesFiles(command)) {
      cases += " '*:file:_files'";
    } else if (!command.operand.empty()) {
      cases += fmt::format(" ':name:({})'", wordsFor(command.operand));
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef causalcheck
_causalcheck() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _causalcheck ]]; then _causalcheck "$@"; else compdef _causalcheck causalcheck; fi
)",
                     names, cases);
}

std::string fishScript(std::span<const Command> commands) {
  std::string script;
  for (const Command& command : commands) {
    script += fmt::format("complete -c causalcheck -n __fish_use_subcommand -f -a {} -d '{}'\n",
                          command.name, shellEscaped(command.summary));
    const std::string within =
        fmt::format("complete -c causalcheck -n '__fish_seen_subcommand_from {}'", command.name);
    if (!takesFiles(command))
      script += fmt::format("{} -f -a '{}'\n", within, wordsFor(command.operand));
    for (const Option& option : command.options) {
      std::string value = fmt::format(" -x -a '{}'", wordsFor(option));
      if (option.takes == Option::Takes::Path) value = " -r -F";
      if (option.takes == Option::Takes::Nothing) value.clear();
      script += fmt::format("{} -l {}{} -d '{}'\n", within, option.name, value,
                            shellEscaped(option.help, "\\"));
    }
  }
  return script;
}

}  // namespace

std::string completionScript(std::string_view shell, std::span<const Command> commands) {
  if (equalsIgnoringCase(shell, "bash")) return bashScript(commands);
  if (equalsIgnoringCase(shell, "zsh")) return zshScript(commands);
  if (equalsIgnoringCase(shell, "fish")) return fishScript(commands);
  throw driver::UsageError(
      fmt::format("there is no completion for `{}`; choose bash, zsh or fish", shell));
}

}  // namespace causalcheck::cli
