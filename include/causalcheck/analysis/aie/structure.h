#pragma once

#include <optional>
#include <vector>

#include "causalcheck/diag/finding.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie {

/// The `well-formed` rules for a lowered design, apart from those on switchboxes and routes: tiles,
/// memory, locks, reach, descriptors, channels, tasks, cascades and FIFOs.
///
/// After an error here the design could not be compiled, and its numbers may be out of range.
std::vector<Finding> checkStructure(const Design& design);

/// An access that leaves its buffer on a tile, and so touches whatever lies next to it. The
/// compiler lets this pass. `what` is a whole clause.
std::optional<Unmodelled> findOverrun(const Design& design);

}  // namespace causalcheck::aie
