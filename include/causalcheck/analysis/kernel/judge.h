#pragma once

#include <span>
#include <vector>

#include "causalcheck/analysis/kernel/precedence.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::kernel {

/// One finding for each move in `order` that breaks the kernel or may do so; none if it is legal.
///
/// Under zyx's rules, harmless departures from them are reported too. `entries`, if given, is where
/// the order is written, for findings to point at.
std::vector<Finding> judge(const Kernel& kernel, const Scopes& scopes, const Order& order,
                           RuleSet rules = RuleSet::Safe,
                           std::span<const Proposal::Entry> entries = {});

}  // namespace causalcheck::kernel
