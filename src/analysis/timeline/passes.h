#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/timeline/findings.h"
#include "analysis/timeline/hazards.h"
#include "causalcheck/analysis/timeline/frontier_sweep.h"

namespace causalcheck::timeline {

/// Waits that nothing satisfies, collectives that lack a member, and cycles.
void reportHangs(const Precedence& precedence, Findings& findings);

struct SignalOrder {
  /// Semaphores whose signals are not known to come in the order of their values.
  IdVector<SemaphoreId, bool> unreliable;
  /// The first signal that can fail.
  std::optional<Span> firstFault;
  /// True if the links of the graph are known to hold in every execution.
  bool reliable = true;
};
SignalOrder reportSignalFaults(Ordering& ordering, Findings& findings);

void reportOutOfBounds(const Timeline& timeline, Findings& findings);

void reportHazards(Ordering& ordering, std::span<const Hazard> hazards, const SignalOrder& signals,
                   Findings& findings);

/// The session that axes must have: the timeline's, or else that of its first explicit axis.
std::optional<std::uint8_t> sessionOf(const Timeline& timeline);
/// Reports a stale or odd axis. False if it is stale.
bool checkAxis(ExplicitAxis given, std::optional<std::uint8_t> session, std::string_view owner,
               Findings& findings);
void reportAxisFaults(const Timeline& timeline, Findings& findings);
/// Throws `BudgetSpent`.
void reportOverflow(Ordering& ordering, Axes::Basis basis, Findings& findings);

/// A well-formed claim, on the numbered axes of computed frontiers.
struct ResolvedClaim {
  const Claim* claim = nullptr;
  Axes::Basis basis = Axes::Basis::Queues;
  causal::Frontier frontier;
  /// An entry on an axis that is no queue or collective of the design.
  const Claim::Entry* foreign = nullptr;
};
/// "the death frontier".
std::string_view nounOfClaim(const Claim& claim);
std::vector<std::string> subjectsOfClaim(const Timeline& timeline, const Claim& claim);
/// Reports the claims that are not well formed, and returns the others.
std::vector<ResolvedClaim> resolveClaims(const Timeline& timeline, Findings& findings);
/// Those of the prerequisites that would hold their ops back for each other.
std::set<const Claim*> circularPrerequisites(const Precedence& precedence,
                                             std::span<const ResolvedClaim* const> claims);
/// Every event must run. Throws `BudgetSpent`.
void reportWrongClaims(Ordering& ordering, std::vector<ResolvedClaim> claims,
                       const UsesBeforeFree& uses, Findings& findings);

}  // namespace causalcheck::timeline
