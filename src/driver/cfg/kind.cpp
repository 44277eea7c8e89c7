#include "causalcheck/analysis/cfg.h"
#include "driver/cfg/commands.h"

namespace causalcheck::driver {
namespace {

std::vector<DesignReport> checkFunctions(Input& input, const Arguments& arguments) {
  std::vector<DesignReport> reports;
  for (const cfg::Function& function : loadFunctions(input, arguments)) {
    reports.push_back(cfg::check(function));
  }
  return reports;
}

std::string convertFunctions(Input& input, const Arguments& arguments) {
  return writeCfgJson(loadFunctions(input, arguments));
}

ViewResult viewDominators(Input& input, const Arguments& arguments, ViewFormat format) {
  if (arguments.has(kWhyOption) && arguments.has(kShowOption)) {
    throw UsageError("--why and --show cannot be combined");
  }
  return {.stream = [functions = loadFunctions(input, arguments), &arguments,
                     format](report::TextSink& out) {
    if (const std::span<const std::string> why = arguments.values(kWhyOption); why.empty()) {
      showDominators(functions, arguments, format, out);
    } else {
      showWhy(functions, why[0], why[1], format, out);
    }
  }};
}

}  // namespace

DesignKind cfgKind() {
  return {
      .name = "cfg",
      .checkOptions = {&kFunctionOption, &kEntryOption},
      .check = checkFunctions,
      .convertOptions = {&kFunctionOption, &kEntryOption},
      .convert = convertFunctions,
      .views = {{
          .name = "dominators",
          .summary = "Show dominator trees, frontiers, control dependence and loops",
          .examples = "causalcheck dominators main.dot\n"
                      "causalcheck dominators graph.json --show idom --format json\n"
                      "causalcheck dominators graph.json --why then exit",
          .kinds = {"cfg", "ptx"},
          .options = {&kShowOption, &kWhyOption, &kFunctionOption, &kEntryOption},
          .run = viewDominators,
      }},
  };
}

}  // namespace causalcheck::driver
