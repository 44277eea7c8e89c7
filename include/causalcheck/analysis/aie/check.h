#pragma once

#include "causalcheck/diag/design_report.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// All `well-formed` rules for a lowered design. The other analyses need it to have no error.
std::vector<Finding> checkWellFormed(const Design& lowered);

/// Checks a design as it was read.
DesignReport checkDesign(const Design& design);

}  // namespace causalcheck::aie
