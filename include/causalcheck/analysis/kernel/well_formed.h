#pragma once

#include <optional>
#include <vector>

#include "causalcheck/analysis/kernel/scopes.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::kernel {

struct WellFormedness {
  std::vector<Finding> findings;
  /// Present if scopes and operands are sound, which is all that judging and scheduling rely on.
  std::optional<Scopes> scopes;
};

WellFormedness checkWellFormed(const Kernel& kernel);

}  // namespace causalcheck::kernel
