#pragma once

#include <vector>

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// The designs of an `aie` JSON file, with FIFOs as declared. Never empty. Throws `InputError`.
std::vector<Design> loadJson(json::Document& document);

}  // namespace causalcheck::aie
