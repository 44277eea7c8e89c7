#pragma once

#include "causalcheck/analysis/gpu/scope/active_sets.h"

// Which lane an election picks is not specified, so every choice counts. But neighbouring lanes
// that no condition, mask or barrier operand tells apart can be swapped for each other, and a fault
// singles out at most two lanes. Three lanes of such a run therefore stand for all of it.
namespace causalcheck::gpu::scope {

/// The first candidates (see `Condition::filter`) that give all the different active sets.
LaneMask candidatesForSets(const Design& design);
/// The first candidates that decide the verdict. Behind a hang, others may show further races.
LaneMask candidatesForRuns(const Design& design, const ActiveSets& sets);

}  // namespace causalcheck::gpu::scope
