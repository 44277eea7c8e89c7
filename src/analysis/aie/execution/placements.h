#pragma once

#include <functional>

#include "analysis/aie/execution/execution.h"

namespace causalcheck::aie::engine {

struct PlacementCoverage {
  bool isComplete = true;
  /// Some FIFOs were only tried in shared memory, as their worst case.
  bool skipsGainsByDma = false;
};

/// Visits the placements that give some FIFO between unplaced tiles shared memory, until the
/// visitor returns false. The design and its lowering give them all DMAs.
PlacementCoverage tryOtherPlacements(
    const Design& apart, const Design& lowered,
    const std::function<bool(const Design& placed, const Design& lowered)>& visit);

/// `checkExecution` for each way in which placement can give the design's FIFOs shared memory or
/// DMAs. A property holds if it does for all, and an error that only some have is `possible`.
void checkEveryPlacement(const Subject& subject, const ExecutionOptions& options,
                         DesignReport& report);

}  // namespace causalcheck::aie::engine
