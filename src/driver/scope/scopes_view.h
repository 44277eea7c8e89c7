#pragma once

#include "causalcheck/driver/design_kind.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::driver {

/// The active threads and their split at each statement.
ViewResult showScopes(const gpu::scope::Design& design, ViewFormat format);

}  // namespace causalcheck::driver
