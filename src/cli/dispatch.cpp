#include <CLI/CLI.hpp>

#include "causalcheck/support/split.h"
#include "causalcheck/support/version.h"
#include "cli/command.h"

namespace causalcheck::cli {
namespace {

using Takes = driver::Option::Takes;

constexpr std::string_view kExitStatusHelp =
    "Exit status: 0 clean, 1 a fault was found, 2 wrong usage or unreadable input, 3 undecided.";

std::string examplesHelp(std::string_view examples) {
  std::string text = "Examples:";
  for (const std::string_view line : split(examples, "\n")) text.append("\n  ").append(line);
  return text;
}

void declareOption(CLI::App& app, const driver::Option& option) {
  const std::string name = "--" + std::string(option.name);
  if (option.takes == Takes::Nothing) {
    app.add_flag(name)->description(std::string(option.help))->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(name)->description(std::string(option.help));
  added->type_size(option.takes == Takes::TwoTexts ? 2 : 1)->allow_extra_args(false);
  added->option_text(std::string(option.choices.empty() ? option.placeholder : option.choices));
  if (option.takes == Takes::RepeatedText) added->take_all();
  if (!option.choices.empty()) {
    const std::vector<std::string_view> words = split(option.choices, "|");
    added->transform(
        CLI::IsMember(std::vector<std::string>(words.begin(), words.end()), CLI::ignore_case));
  }
}

void declareCommand(CLI::App& app, const Command& command, std::vector<std::string>& operands) {
  CLI::App* added = app.add_subcommand(std::string(command.name), std::string(command.summary));
  added->footer(examplesHelp(command.examples));
  if (!command.operand.empty()) {
    CLI::Option* operand = added->add_option(std::string(command.operand), operands)->required();
    operand->option_text(command.operandRepeats ? "..." : " ");
    if (!command.operandRepeats) operand->expected(1)->allow_extra_args(false);
  }
  for (const driver::Option& option : command.options) declareOption(*added, option);
}

}  // namespace

ExitStatus dispatch(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App app("Finds hangs, races and broken orders in accelerator designs.", "causalcheck");
  app.set_version_flag("--version", "causalcheck " + std::string(version()));
  app.require_subcommand(0, 1);
  Invocation invocation;
  for (const Command& command : commands) declareCommand(app, command, invocation.operands);
  app.footer(examplesHelp(commands.front().examples) + "\n\n" + std::string(kExitStatusHelp));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Clean;
  } catch (const CLI::ParseError& error) {
    throw driver::UsageError(std::string(error.what()) + "; see `causalcheck --help`");
  }

  for (const Command& command : commands) {
    const CLI::App* parsed = app.get_subcommand(std::string(command.name));
    if (!parsed->parsed()) continue;
    for (const driver::Option& option : command.options) {
      const CLI::Option* given = parsed->get_option("--" + std::string(option.name));
      if (given->count() > 0) invocation.arguments.set(option, given->reduced_results());
    }
    return command.run(invocation);
  }
  std::cerr << app.help();
  return ExitStatus::Failed;
}

}  // namespace causalcheck::cli
