#pragma once

#include <vector>

#include "analysis/aie/engine/search.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::aie::engine {

/// One warning for each stream that still holds words once a run has come to rest.
std::vector<Finding> findWordsLeft(const Network& network, const SearchOptions& options,
                                   const SearchResult& result);

}  // namespace causalcheck::aie::engine
