#include "causalcheck/driver/help_topics.h"
#include "causalcheck/driver/output.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/destination.h"

namespace causalcheck::cli {
namespace {

constexpr driver::Option kRulesFormatOption = formatOption("text|json");

ExitStatus printHelp(std::string_view text) {
  driver::writeStream(stdout, text);
  return ExitStatus::Clean;
}

ExitStatus runExplain(const Invocation& invocation) {
  return printHelp(driver::explainRule(invocation.operands.front()));
}

ExitStatus runRules(const Invocation& invocation) {
  const bool asJson = invocation.arguments.text(kRulesFormatOption) == "json";
  return printHelp(asJson ? driver::listRulesAsJson() : driver::listRules());
}

ExitStatus runSchema(const Invocation& invocation) {
  return printHelp(driver::schemaText(invocation.operands.front()));
}

ExitStatus runCompletion(const Invocation& invocation) {
  return printHelp(completionScript(invocation.operands.front(), allCommands()));
}

}  // namespace

std::vector<Command> helpCommands() {
  return {
      {.name = "explain",
       .summary = "Explain a rule, with an example that breaks it and one that does not",
       .examples = "causalcheck explain aie-hold-cycle",
       .operand = "RULE",
       .run = runExplain},
      {.name = "rules",
       .summary = "List all rules",
       .examples = "causalcheck rules",
       .options = {kRulesFormatOption},
       .run = runRules},
      {.name = "schema",
       .summary = "Print the JSON Schema of a kind of design, report, config or baseline",
       .examples = "causalcheck schema aie\ncausalcheck schema report",
       .operand = "KIND",
       .run = runSchema},
      {.name = "completion",
       .summary = "Print a completion script for bash, zsh or fish",
       .examples = "source <(causalcheck completion bash)",
       .operand = "SHELL",
       .run = runCompletion},
  };
}

}  // namespace causalcheck::cli
