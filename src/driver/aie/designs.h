#pragma once

#include <vector>

#include "causalcheck/driver/design_kind.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::driver {

/// The designs of an MLIR or JSON file, joined with those of `--routing` if that is given.
std::vector<aie::Design> loadAieDesigns(Input& input, const Arguments& arguments);

ViewCommand streamsCommand();

}  // namespace causalcheck::driver
