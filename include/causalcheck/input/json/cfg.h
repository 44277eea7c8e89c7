#pragma once

#include <string_view>
#include <vector>

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/cfg.h"

namespace causalcheck::cfg {

/// Reads a `cfg` design; a function without a name gets `defaultName`. Throws `InputError`.
std::vector<Function> loadJson(json::Document& document, std::string_view defaultName);

}  // namespace causalcheck::cfg
