#include "cli/commands.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::cli {

void addOptions(Command& command, std::span<const driver::Option* const> options) {
  for (const driver::Option* option : options) {
    const auto known = std::ranges::find(command.options, option->name, &driver::Option::name);
    if (known == command.options.end()) command.options.push_back(*option);
  }
}

std::string synopsisOf(const Command& command) {
  return fmt::format("{}{}{}{}{}", command.name, command.options.empty() ? "" : " [OPTION]...",
                     command.operand.empty() ? "" : " ", command.operand,
                     command.operandRepeats ? "..." : "");
}

std::string synopsisOf(const driver::Option& option) {
  const std::string_view value = option.choices.empty() ? option.placeholder : option.choices;
  return fmt::format("--{}{}{}", option.name, value.empty() ? "" : " ", value);
}

std::vector<Command> allCommands() {
  std::vector<Command> commands{checkCommand()};
  std::ranges::move(fileCommands(), std::back_inserter(commands));
  std::ranges::move(helpCommands(), std::back_inserter(commands));
  return commands;
}

}  // namespace causalcheck::cli
