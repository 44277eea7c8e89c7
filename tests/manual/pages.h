#pragma once

#include <span>
#include <string>

#include "cli/command.h"

// The files of the manual that are made from the option tables and the rule catalogue.
namespace causalcheck::manual {

std::string mainManPage(std::span<const cli::Command> commands);
std::string commandManPage(const cli::Command& command);
std::string rulesPage();
std::string commandsPage(std::span<const cli::Command> commands);
std::string configSchema();

}  // namespace causalcheck::manual
