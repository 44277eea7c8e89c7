#include "causalcheck/analysis/gpu/scope/check.h"
#include "causalcheck/driver/design_kind.h"
#include "causalcheck/input/json/scope.h"
#include "causalcheck/support/abbreviate.h"
#include "driver/gpu_options.h"
#include "driver/scope/scopes_view.h"

namespace causalcheck::driver {
namespace {

constexpr Option kTvmNotes{
    .name = "tvm-notes",
    .takes = Option::Takes::Nothing,
    .help = "Note the filters and scope switches that TVM cannot track",
};

std::vector<DesignReport> checkScope(Input& input, const Arguments& arguments) {
  gpu::scope::CheckOptions options{.notesTvmRefusals = arguments.has(kTvmNotes)};
  options.budget = arguments.number(kGpuSteps, 1, kMaxGpuSteps).value_or(options.budget);
  gpu::scope::Design design = gpu::scope::loadDesign(*input.takeJson());
  for (auto& statement : design.statements) abbreviate(statement.id, input.file());
  for (auto& buffer : design.buffers) abbreviate(buffer.id, input.file());
  std::vector<DesignReport> reports;
  reports.push_back(gpu::scope::check(design, options));
  return reports;
}

/// JSON is the only form of a scope design, so one that loads is its own conversion.
std::string convertScope(Input& input, const Arguments& /*arguments*/) {
  gpu::scope::loadDesign(*input.takeJson());
  return std::string(input.file().text());
}

ViewResult runScopes(Input& input, const Arguments& /*arguments*/, ViewFormat format) {
  const gpu::scope::Design design = gpu::scope::loadDesign(*input.takeJson());
  return showScopes(design, format);
}

}  // namespace

DesignKind scopeKind() {
  return {
      .name = "scope",
      .checkOptions = {&kGpuSteps, &kTvmNotes},
      .check = checkScope,
      .convert = convertScope,
      .views = {{
          .name = "scopes",
          .summary = "Show the active threads and their split at each statement",
          .examples =
              "causalcheck scopes kernel.json\ncausalcheck scopes kernel.json --format json",
          .kinds = {"scope"},
          .formats = "text|json",
          .run = runScopes,
      }},
  };
}

}  // namespace causalcheck::driver
