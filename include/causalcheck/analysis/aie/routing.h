#pragma once

#include <vector>

#include "causalcheck/analysis/aie/streams.h"

namespace causalcheck::aie {

/// The `well-formed` rules on switchboxes and shim muxes.
std::vector<Finding> checkSwitches(const Design& design);
/// The `well-formed` rules on flows and packet flows.
std::vector<Finding> checkFlowRequests(const Design& design);

/// The declared flows that the switchboxes have no trace of at either end, and which the router
/// would add. None if the routing is known to be complete.
std::vector<Stream> flowsAwaitingRouter(const Design& design, const Fabric& fabric);

/// The `routed` rules: where declared flows and the data that programs send really go.
std::vector<Finding> checkRoutes(const StreamAnalysis& analysis);

/// "no rule of South : 0 of tile (0, 3) takes its id".
std::string describeStop(const Design& design, const RouteEnd& end);

}  // namespace causalcheck::aie
