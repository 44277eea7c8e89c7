#include "causalcheck/driver/check.h"
#include "causalcheck/report/formats.h"
#include "cli/commands.h"
#include "cli/destination.h"

namespace causalcheck::cli {
namespace {

constexpr driver::Option kReportFormatOption = formatOption(report::kFormatNames);

constexpr driver::Option kFailOnOption{
    .name = "fail-on",
    .help = "The lowest severity that makes the exit status 1 (default: error)",
    .choices = "error|warning|note",
};

constexpr driver::Option kAllowUndecidedOption{
    .name = "allow-undecided",
    .takes = driver::Option::Takes::Nothing,
    .help = "Exit with 0 instead of 3 when a property is undecided",
};

Severity failingSeverity(const driver::Arguments& arguments) {
  for (const Severity severity : {Severity::Note, Severity::Warning}) {
    if (arguments.text(kFailOnOption) == nameOf(severity)) return severity;
  }
  return Severity::Error;
}

ExitStatus exitStatusOf(std::span<const FileReport> files, const driver::Arguments& arguments) {
  const Severity failing = failingSeverity(arguments);
  bool found = false;
  bool undecided = false;
  for (const FileReport& file : files) {
    for (const DesignReport& design : file.designs) {
      if (design.unreadable) return ExitStatus::Failed;
      for (const Finding& finding : design.findings) found = found || finding.severity() >= failing;
      undecided = undecided || !design.undecided.empty();
    }
  }
  if (found) return ExitStatus::Found;
  return undecided && !arguments.has(kAllowUndecidedOption) ? ExitStatus::Undecided
                                                            : ExitStatus::Clean;
}

ExitStatus runCheck(const Invocation& invocation) {
  const Destination destination(invocation);
  const std::vector<FileReport> files =
      driver::checkPaths(invocation.operands, invocation.arguments);
  destination.write(report::render(invocation.arguments.text(kReportFormatOption).value_or("text"),
                                   files, {.colour = destination.style().colour}));
  return exitStatusOf(files, invocation.arguments);
}

}  // namespace

Command checkCommand() {
  Command command{
      .name = "check",
      .summary = "Check designs for hangs, races and broken orders",
      .examples =
          "causalcheck check design.mlir --routing routing.mlir\n"
          "causalcheck check designs/ --format json --output report.json",
      .operand = "PATH",
      .operandRepeats = true,
      .options = {kReportFormatOption, kOutputOption, kColorOption, kFailOnOption,
                  kAllowUndecidedOption},
      .run = runCheck,
  };
  for (const driver::DesignKind& kind : driver::designKinds())
    addOptions(command, kind.checkOptions);
  return command;
}

}  // namespace causalcheck::cli
