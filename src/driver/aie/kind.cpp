#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/driver/aie_json.h"
#include "causalcheck/driver/check.h"
#include "driver/aie/designs.h"

namespace causalcheck::driver {
namespace {

std::vector<DesignReport> checkAie(Input& input, const Arguments& arguments) {
  std::vector<DesignReport> reports;
  for (const aie::Design& design : loadAieDesigns(input, arguments)) {
    reports.push_back(aie::checkDesign(design));
  }
  return reports;
}

std::string convertAie(Input& input, const Arguments& arguments) {
  return aie::writeJson(loadAieDesigns(input, arguments));
}

}  // namespace

DesignKind aieKind() {
  return {.name = "aie",
          .checkOptions = {&kRoutingOption},
          .check = checkAie,
          .convertOptions = {&kRoutingOption},
          .convert = convertAie,
          .views = {streamsCommand()}};
}

}  // namespace causalcheck::driver
