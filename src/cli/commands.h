#pragma once

#include "cli/command.h"

namespace causalcheck::cli {

Command checkCommand();
/// `dominators`, `streams` and the like, then `convert`.
std::vector<Command> fileCommands();
/// `explain`, `rules`, `schema` and `completion`.
std::vector<Command> helpCommands();

/// Appends the options that `command` does not have yet.
void addOptions(Command& command, std::span<const driver::Option* const> options);

}  // namespace causalcheck::cli
