#pragma once

#include <cstdint>
#include <vector>

#include "analysis/aie/engine/tasks.h"
#include "causalcheck/causal/access.h"

namespace causalcheck::aie::engine {

/// Replaces `ranges` by the bytes that a footprint touches, moved on by `shift` of its elements.
/// Returns false if they only bound it. The dimensions of a descriptor step through single
/// elements; those of a core's loop repeat its whole access.
bool findRanges(const Footprint& footprint, bool isDescriptor, std::int64_t shift,
                std::vector<causal::ByteRange>& ranges);

}  // namespace causalcheck::aie::engine
