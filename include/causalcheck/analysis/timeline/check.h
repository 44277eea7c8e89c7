#pragma once

#include <vector>

#include "causalcheck/analysis/timeline/frontier_sweep.h"
#include "causalcheck/diag/design_report.h"

namespace causalcheck::timeline {

/// Decides, over every execution, whether the timeline can hang, race or misuse a frontier.
DesignReport checkTimeline(const Timeline& timeline);
DesignReport checkTimeline(const Precedence& precedence, ClockWidth width);

/// The findings that put frontiers in doubt: hangs, signals that can fail, and too many entries.
/// Throws `BudgetSpent`.
std::vector<Finding> checkFrontiers(Ordering& ordering, Axes::Basis basis);

}  // namespace causalcheck::timeline
