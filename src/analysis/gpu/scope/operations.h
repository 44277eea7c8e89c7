#pragma once

#include "causalcheck/analysis/gpu/machine.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// One statement, as some lanes of a warp run it.
struct Issue {
  const Statement& statement;
  SiteId site;
  Lanes who;
  /// All lanes of the warp that run the statement in this trip, sooner or later.
  LaneMask reaching;
  Place place;
  /// See `BarrierOperation`.
  std::uint32_t absentWarps = 0;
};

/// Hands the machine a statement that holds no others and is no collective.
void perform(const Issue& issue, const Setup& setup, Machine& machine);

}  // namespace causalcheck::gpu::scope
