#pragma once

#include <cstdint>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

struct CheckOptions {
  /// In units of `Machine::work`, for all runs together.
  std::uint64_t budget = 500'000'000;
  bool notesTvmRefusals = false;
  /// Steps each thread on its own. The verdicts are the same; this is the benchmark's baseline.
  bool oneThreadAtATime = false;
  /// Tries all 32 lanes for elections, even those that act alike. The verdicts are the same.
  bool electsEveryLane = false;
};

/// Faults in the launch shape. With any of these, nothing else about the design can be said.
std::vector<Finding> findLaunchFaults(const Design& design);
std::vector<Finding> findDeclarationFaults(const Design& design);

DesignReport check(const Design& design, const CheckOptions& options = {});

}  // namespace causalcheck::gpu::scope
