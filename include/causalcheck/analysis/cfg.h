#pragma once

#include "causalcheck/diag/design_report.h"
#include "causalcheck/model/cfg.h"

namespace causalcheck::cfg {

/// Decides `well-formed`, and `convergent` if the function has barriers.
DesignReport check(const Function& function);

}  // namespace causalcheck::cfg
