#pragma once

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/timeline.h"

namespace causalcheck::timeline {

/// Reads an axis from its 64 bits or from its fields, which default to those of the timeline.
ExplicitAxis readAxis(json::Value value, const Timeline& timeline, causal::Domain defaultDomain);

}  // namespace causalcheck::timeline
