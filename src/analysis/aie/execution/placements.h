#pragma once

#include "analysis/aie/execution/execution.h"

namespace causalcheck::aie::engine {

/// `checkExecution` for each way in which placement can give the design's FIFOs shared memory or
/// DMAs. A property holds if it does for all, and an error that only some have is `possible`.
void checkEveryPlacement(const Subject& subject, const ExecutionOptions& options,
                         DesignReport& report);

}  // namespace causalcheck::aie::engine
