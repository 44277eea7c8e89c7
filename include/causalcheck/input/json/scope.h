#pragma once

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// Throws `InputError`. The design holds views into the document's source file.
Design loadDesign(json::Document& document);

}  // namespace causalcheck::gpu::scope
