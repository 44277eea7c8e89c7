#pragma once

#include <span>
#include <string>

#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// The `aie` JSON text that `loadJson` turns into the same designs. They must not be lowered.
std::string writeJson(std::span<const Design> designs);

}  // namespace causalcheck::aie
