#pragma once

#include <optional>

#include "analysis/ptx/run/executor.h"
#include "causalcheck/analysis/ptx/check.h"

namespace causalcheck::ptx {

/// The block's shape, with the assumption that it needs. Nothing if `report` now says why there is
/// none to check.
std::optional<Dimensions> chooseShape(const Function& kernel, const Program& program,
                                      const Launch& launch, DesignReport& report);

/// The state in which the CTA starts, with a symbol for all that `launch` leaves open.
Path startPath(Session& session, const Launch& launch, const Dimensions& block);

}  // namespace causalcheck::ptx
