#pragma once

#include <vector>

#include "causalcheck/analysis/aie/streams.h"

namespace causalcheck::aie {

/// The `well-formed` rules on switchboxes and shim muxes.
std::vector<Finding> checkSwitches(const Design& design);
/// The `well-formed` rules on flows and packet flows.
std::vector<Finding> checkFlowRequests(const Design& design);

/// Whether the switchboxes are meant to carry the declared flows. They are not while the router
/// has yet to run, which shows in no flow having either end configured.
bool flowsAreRouted(const Design& design, const Fabric& fabric);

/// The `routed` rules: where declared flows and the data that programs send really go.
std::vector<Finding> checkRoutes(const StreamAnalysis& analysis);

/// "no rule of South : 0 of tile (0, 3) takes its id".
std::string describeStop(const Design& design, const RouteEnd& end);

}  // namespace causalcheck::aie
