#include "causalcheck/analysis/aie/check.h"

#include <algorithm>

#include "causalcheck/analysis/aie/lowering.h"
#include "causalcheck/analysis/aie/routing.h"
#include "causalcheck/analysis/aie/structure.h"

namespace causalcheck::aie {

std::vector<Finding> checkWellFormed(const Design& lowered) {
  std::vector<Finding> findings = checkStructure(lowered);
  std::ranges::move(checkSwitches(lowered), std::back_inserter(findings));
  std::ranges::move(checkFlowRequests(lowered), std::back_inserter(findings));
  return findings;
}

DesignReport checkDesign(const Design& design) {
  DesignReport report{.name = design.name};
  const Design lowered = lowerFifos(design);
  report.markChecked(Property::WellFormed);
  report.addAll(checkWellFormed(lowered));
  if (report.is(Property::WellFormed, Outcome::Violated)) return report;

  const StreamAnalysis streams(lowered);
  if (flowsAreRouted(lowered, streams.fabric())) report.markChecked(Property::Routed);
  report.addAll(checkRoutes(streams));
  for (const Unmodelled& entry : lowered.unmodelled) {
    report.markUndecided(Property::Routed, entry.what + " is not modelled", entry.span);
  }
  if (lowered.cores.empty() && lowered.chains.empty() && lowered.sequences.empty()) return report;

  for (const HoldCycle& cycle : streams.holdCycles({.forcedWaits = true})) {
    report.add(streams.findingFor(cycle));
  }
  report.markUndecided(Property::DeadlockFree, "only cycles of held packets were looked for");
  return report;
}

}  // namespace causalcheck::aie
