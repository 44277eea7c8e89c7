#include "analysis/aie/execution/placements.h"

#include <fmt/core.h>

#include <algorithm>

#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/analysis/aie/lowering.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

constexpr std::size_t kMostOpenFifos = 5;

bool hasError(const std::vector<Finding>& findings) {
  return std::ranges::any_of(
      findings, [](const Finding& finding) { return finding.severity() == Severity::Error; });
}

/// Each end's own pool is as deep as the shared one would be, so DMAs only add buffering.
bool gainsByDma(const Fifo& lowered) {
  return std::ranges::all_of(lowered.poolDepths, [&](int depth) { return depth >= lowered.depth; });
}

struct Placement {
  /// The FIFOs that share memory.
  std::vector<std::string> adjacent;
  DesignReport report;
};

void merge(std::vector<Placement> placements, DesignReport& report) {
  const bool allFail = std::ranges::all_of(
      placements, [](const Placement& placement) { return hasError(placement.report.findings); });
  report.markChecked(Property::DeadlockFree);
  report.markChecked(Property::RaceFree);
  for (Placement& placement : placements) {
    for (std::string& assumption : placement.report.assumptions)
      report.assume(std::move(assumption));
    for (Undecided& gap : placement.report.undecided) {
      if (report.is(gap.property, Outcome::Undecided)) continue;
      report.markUndecided(gap.property, std::move(gap.reason), gap.span);
    }
    for (Finding& finding : placement.report.findings) {
      const auto isSame = [&](const Finding& other) {
        return other.rule == finding.rule && other.span == finding.span;
      };
      if (&placement != &placements.front() && std::ranges::any_of(report.findings, isSame))
        continue;
      if (!allFail && finding.severity() == Severity::Error) {
        finding.certainty = Certainty::Possible;
        finding.assumptions.push_back(
            placement.adjacent.empty()
                ? "The placer puts no two ends of a FIFO next to each other."
                : fmt::format("The placer puts the ends of {} next to each other.",
                              listed(placement.adjacent)));
      }
      report.add(std::move(finding));
    }
    if (allFail) return;
  }
}

}  // namespace

void checkEveryPlacement(const Subject& subject, const ExecutionOptions& options,
                         DesignReport& report) {
  std::vector<FifoId> open = fifosDependingOnPlacement(subject.design);
  if (open.empty()) return checkExecution(subject, options, report);
  std::vector<Placement> placements(1);
  checkExecution(subject, options, placements.front().report);

  Design design = subject.design;
  std::vector<FifoId> settled;
  if (open.size() > kMostOpenFifos) {
    const auto isSettled = [&](FifoId id) { return gainsByDma(subject.lowered.fifos[id]); };
    std::ranges::copy_if(open, std::back_inserter(settled), isSettled);
    std::erase_if(open, isSettled);
    report.assume(
        "Where DMAs would only add buffering to an unplaced FIFO, shared memory is its worst "
        "case.");
  }
  if (open.size() > kMostOpenFifos) {
    report.markUndecided(
        Property::DeadlockFree,
        fmt::format("the depths of {} depend on placement; check the placed design",
                    counted(open.size(), "FIFO")),
        design.fifos[open.front()].span);
    settled.insert(settled.end(), open.begin(), open.end());
    open.clear();
  }
  for (const FifoId id : settled) design.fifos[id].assumeAdjacent = true;
  for (unsigned way = settled.empty() ? 1 : 0; way != 1U << open.size(); ++way) {
    for (std::size_t at = 0; at != open.size(); ++at) {
      design.fifos[open[at]].assumeAdjacent = ((way >> at) & 1U) != 0;
    }
    const Design lowered = lowerFifos(design);
    // The compiler would refuse this placement.
    if (hasError(checkWellFormed(lowered))) continue;
    Placement& placement = placements.emplace_back();
    for (const Fifo& fifo : design.fifos) {
      if (fifo.assumeAdjacent) placement.adjacent.push_back(fmt::format("`{}`", fifo.name));
    }
    checkExecution({design, lowered, subject.others}, options, placement.report);
  }
  merge(std::move(placements), report);
}

}  // namespace causalcheck::aie::engine
