#pragma once

#include <span>
#include <vector>

#include "causalcheck/analysis/aie/execution_options.h"
#include "causalcheck/diag/design_report.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// All `well-formed` rules for a lowered design. The other analyses need it to have no error.
std::vector<Finding> checkWellFormed(const Design& lowered);

/// Checks the designs of one file as they were read; their sequences may load each other.
std::vector<DesignReport> checkDesigns(std::span<const Design> designs,
                                       const ExecutionOptions& options = {});

}  // namespace causalcheck::aie
