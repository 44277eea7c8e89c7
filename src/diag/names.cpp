#include <array>

#include "causalcheck/diag/design_report.h"

namespace causalcheck {
namespace {

template <class Enum, class... Names>
std::string_view pick(Enum value, Names... names) {
  return std::array{names...}[static_cast<std::size_t>(value)];
}

}  // namespace

std::string_view nameOf(Severity severity) { return pick(severity, "note", "warning", "error"); }

std::string_view nameOf(Property property) {
  return pick(property, "well-formed", "routed", "schedule-legal", "convergent", "deadlock-free",
              "race-free", "in-bounds");
}

std::string_view nameOf(Certainty certainty) {
  return pick(certainty, "always", "some-order", "possible");
}

std::string_view nameOf(Outcome outcome) { return pick(outcome, "holds", "undecided", "violated"); }

std::string_view nameOf(Suppressed::By by) {
  return pick(by, "selection", "annotation", "baseline");
}

std::string_view nameOf(Verdict verdict) {
  return pick(verdict, "clean", "undecided", "faulty", "unreadable");
}

}  // namespace causalcheck
