#include "driver/aie/designs.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/driver/check.h"
#include "causalcheck/input/json/aie_loader.h"
#include "causalcheck/input/mlir/aie_reader.h"

namespace causalcheck::driver {
namespace {

std::vector<aie::Design> readDesigns(Input& input) {
  if (input.kind() != "aie") {
    throw InputError(kInputUnreadable, input.file().span(0, 0),
                     fmt::format("`{}` is not an AIE design", input.file().path()),
                     "--routing takes MLIR or `aie` JSON.");
  }
  return input.syntax() == Syntax::Json ? aie::loadJson(*input.takeJson())
                                        : aie::readMlir(input.file());
}

/// A lone routing goes with a lone design whatever its name; otherwise the names must agree.
aie::Design& designFor(const aie::Design& routing, std::vector<aie::Design>& designs, bool isLone) {
  const auto match = std::ranges::find_if(designs, [&](const aie::Design& design) {
    return isLone || (design.name == routing.name && !design.routingIsComplete);
  });
  if (match == designs.end()) {
    throw InputError(kInputUnknownId, routing.span,
                     fmt::format("this routing is for device `{}`, which the design does not have",
                                 routing.name));
  }
  if (match->device != routing.device) {
    throw InputError(kInputBadValue, routing.span,
                     fmt::format("this routing is for {}, but the design is for {}",
                                 routing.device->name, match->device->name),
                     "Pass the routing that was made from this design.");
  }
  return *match;
}

}  // namespace

std::vector<aie::Design> loadAieDesigns(Input& input, const Arguments& arguments) {
  std::vector<aie::Design> designs = readDesigns(input);
  if (const std::optional<std::string_view> path = arguments.text(kRoutingOption)) {
    Input routingInput = Input::open(input.sources(), std::string(*path));
    const std::vector<aie::Design> routings = readDesigns(routingInput);
    for (const aie::Design& routing : routings) {
      joinRouting(designFor(routing, designs, designs.size() == 1 && routings.size() == 1),
                  routing);
    }
  }
  return designs;
}

}  // namespace causalcheck::driver
