#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/driver/aie_json.h"
#include "causalcheck/driver/check.h"
#include "driver/aie/designs.h"
#include "driver/aie/execution_options.h"

namespace causalcheck::driver {
namespace {

std::vector<DesignReport> checkAie(Input& input, const Arguments& arguments) {
  const aie::ExecutionOptions options = readAieExecutionOptions(arguments);
  return aie::checkDesigns(loadAieDesigns(input, arguments), options);
}

std::string convertAie(Input& input, const Arguments& arguments) {
  return aie::writeJson(loadAieDesigns(input, arguments));
}

}  // namespace

DesignKind aieKind() {
  std::vector<const Option*> checkOptions = aieExecutionOptions();
  checkOptions.insert(checkOptions.begin(), &kRoutingOption);
  return {.name = "aie",
          .checkOptions = std::move(checkOptions),
          .check = checkAie,
          .convertOptions = {&kRoutingOption},
          .convert = convertAie,
          .views = {streamsCommand()}};
}

}  // namespace causalcheck::driver
