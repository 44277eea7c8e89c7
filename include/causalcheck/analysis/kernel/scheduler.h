#pragma once

#include <optional>
#include <vector>

#include "causalcheck/analysis/kernel/precedence.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::kernel {

/// The header, then again and again the ready op with the fewest operands, the first written among
/// equals. Nothing if `precedence` has a cycle.
std::optional<Order> priorityOrder(const Kernel& kernel, const Precedence& precedence);

struct Schedule {
  /// Absent only under zyx's rules, where they form a cycle.
  std::optional<Order> order;
  /// The edges that `order` obeys.
  Precedence precedence;
  /// One for each cycle: an error under zyx's rules, and a warning under the safe rules, which let
  /// the order of the ranges give way.
  std::vector<Finding> findings;
};

Schedule schedule(const Kernel& kernel, const Scopes& scopes, RuleSet rules);

}  // namespace causalcheck::kernel
