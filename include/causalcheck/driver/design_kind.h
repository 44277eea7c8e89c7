#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/driver/arguments.h"
#include "causalcheck/driver/input.h"
#include "causalcheck/report/text_sink.h"

// Every function here may throw `InputError` or `UsageError`.
namespace causalcheck::driver {

enum class ViewFormat : std::uint8_t { Text, Json, Dot };

/// What a view command prints. Pass users' names through `printable` in text.
struct ViewResult {
  std::string output;
  /// Findings made on the way. They go to standard error, and an error makes the exit status 1.
  std::vector<Finding> findings;
  /// In place of `output`, for output that can be large. It is called once, after the view has
  /// returned, so it must own the model; the input and the arguments are still alive. If it throws,
  /// an `--output` file stays as it was, but standard output may have been given a part.
  report::TextSource stream;
};

/// A subcommand that shows one file, such as `dominators`. It gets `--format` and `--output` too.
struct ViewCommand {
  std::string_view name;
  std::string_view summary;
  /// Command lines for the help, one per line.
  std::string_view examples;
  /// The kinds of design that it reads.
  std::vector<std::string_view> kinds;
  /// The values of `--format`, separated by `|`.
  std::string_view formats = "text|json|dot";
  std::vector<const Option*> options;
  ViewResult (*run)(Input& input, const Arguments& arguments, ViewFormat format) = nullptr;
};

/// All that the driver knows about one kind of design. `src/driver/kinds.cpp` lists them.
struct DesignKind {
  /// The `kind` of its JSON inputs and of its reports.
  std::string_view name;
  /// Options of `check` that `check` below reads. Kinds may share one.
  std::vector<const Option*> checkOptions;
  /// One report per design in the file. The driver fills in `kind`, and `name` if it is empty.
  std::vector<DesignReport> (*check)(Input& input, const Arguments& arguments) = nullptr;
  std::vector<const Option*> convertOptions;
  /// The input as causalcheck JSON.
  std::string (*convert)(Input& input, const Arguments& arguments) = nullptr;
  std::vector<ViewCommand> views;
};

std::span<const DesignKind> designKinds();

}  // namespace causalcheck::driver
