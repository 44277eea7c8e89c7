#pragma once

#include "causalcheck/analysis/kernel/scheduler.h"
#include "causalcheck/diag/design_report.h"

namespace causalcheck::kernel {

/// Checks that the kernel is well-formed, and judges its proposal. Without a proposal, zyx's rules
/// ask what zyx's own scheduler would do to the kernel.
DesignReport checkKernel(const Kernel& kernel, RuleSet rules);

/// `schedule`, with a warning added for each unsafe move that zyx's rules make.
Schedule scheduleWithWarnings(const Kernel& kernel, const Scopes& scopes, RuleSet rules);

}  // namespace causalcheck::kernel
