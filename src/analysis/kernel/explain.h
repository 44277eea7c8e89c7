#pragma once

#include <string>

#include "analysis/kernel/violations.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::kernel {

const Rule& ruleOf(Breach breach);
Certainty certaintyOf(const Trial& trial, const Violation& violation);
/// One line that names both ops and says why their order matters.
std::string messageOf(const Trial& trial, const Violation& violation);

/// Fills in the message, subjects, assumptions and witness, and the picture if `draw` is set.
void explain(const Trial& trial, const Violation& violation, bool draw, Finding& finding);

}  // namespace causalcheck::kernel
