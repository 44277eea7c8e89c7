#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace causalcheck::cli {

/// The completion script for bash, zsh or fish. Throws `UsageError` for another shell.
std::string completionScript(std::string_view shell, std::span<const Command> commands);

}  // namespace causalcheck::cli
