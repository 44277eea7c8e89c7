#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace causalcheck {

enum class Severity : std::uint8_t { Note, Warning, Error };

enum class Property : std::uint8_t {
  WellFormed,
  Routed,
  ScheduleLegal,
  Convergent,
  DeadlockFree,
  RaceFree,
  InBounds,
};

/// One kind of finding. A published id keeps its meaning for good.
///
/// Each rule has a firing case and a near miss, `examples/rules/<id>.bad.*` and `<id>.ok.*`,
/// which `explain` prints and the tests run.
struct Rule {
  std::string_view id;
  Severity severity;
  /// What an error of this rule violates, and what a `possible` finding leaves undecided.
  std::optional<Property> property;
  std::string_view summary;
  std::string_view explanation;
  std::string_view help;
};

std::string_view nameOf(Severity severity);
std::string_view nameOf(Property property);

/// Every rule, ordered by id.
std::span<const Rule* const> allRules();
/// Null for an unknown id.
const Rule* findRule(std::string_view id);

}  // namespace causalcheck
