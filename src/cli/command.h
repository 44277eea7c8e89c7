#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/driver/arguments.h"

namespace causalcheck::cli {

/// Where several apply, `Failed` comes first, then `Found`, then `Undecided`.
enum class ExitStatus : std::uint8_t { Clean = 0, Found = 1, Failed = 2, Undecided = 3 };

struct Invocation {
  std::vector<std::string> operands;
  driver::Arguments arguments;
};

/// A subcommand as data, from which the parser and the help are made.
struct Command {
  std::string_view name;
  std::string_view summary;
  /// Command lines, one per line.
  std::string_view examples;
  /// What the help calls the operand, such as "FILE"; empty if the command takes none.
  std::string_view operand;
  bool operandRepeats = false;
  std::vector<driver::Option> options;
  std::function<ExitStatus(const Invocation&)> run;
};

std::vector<Command> allCommands();

/// "check [OPTION]... PATH..." and "--format text|json".
std::string synopsisOf(const Command& command);
std::string synopsisOf(const driver::Option& option);

/// Parses the command line and runs the command that it names, or prints the help or version.
ExitStatus dispatch(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace causalcheck::cli
