#pragma once

#include <vector>

#include "causalcheck/analysis/aie/execution_options.h"
#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {

/// The options of `check` that say how an AIE design is run.
std::vector<const Option*> aieExecutionOptions();
/// Throws `UsageError`.
aie::ExecutionOptions readAieExecutionOptions(const Arguments& arguments);

}  // namespace causalcheck::driver
