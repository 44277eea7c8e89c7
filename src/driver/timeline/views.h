#pragma once

#include <string>

#include "causalcheck/analysis/timeline/frontier_sweep.h"
#include "causalcheck/driver/design_kind.h"
#include "causalcheck/report/json_writer.h"

namespace causalcheck::driver {

/// Loads again as the same timeline.
std::string timelineAsJson(const timeline::Timeline& timeline);

/// Each op's frontier, and how its waits resolve. Throws `BudgetSpent`.
std::string showFrontiers(timeline::Ordering& ordering, timeline::Axes::Basis basis,
                          ViewFormat format);

/// How two ops are ordered, and by what chain. Throws `BudgetSpent`.
std::string showWhy(timeline::Ordering& ordering, timeline::Axes::Basis basis, timeline::OpId first,
                    timeline::OpId second, ViewFormat format);

/// `{axis: epoch}`, or null without a frontier.
void writeFrontier(report::JsonWriter& json, const timeline::Axes& axes,
                   const causal::Frontier* frontier);
/// The whole frontier, or "never runs".
std::string frontierText(const timeline::Axes& axes, const causal::Frontier* frontier);

}  // namespace causalcheck::driver
