#include "analysis/ptx/run/recurrence.h"

#include <algorithm>

namespace causalcheck::ptx {
namespace {

/// After this many visits, a value that changes irregularly no longer rules a period out.
constexpr std::size_t kVisitsBeforeWidening = 8;
/// After this many, nor do accesses that keep moving. Periods of up to 18 trips are found by then.
constexpr std::size_t kVisitsBeforeIgnoringAccesses = 38;

bool isPeriodic(const Snapshot& first, const Snapshot& second, const Snapshot& third,
                bool ignoresAccesses) {
  const auto isSteady = [&](auto Snapshot::*sum) {
    return second.*sum - first.*sum == third.*sum - second.*sum;
  };
  const bool syncRepeats = first.shape == third.shape && second.shape == third.shape &&
                           second.sync == third.sync && isSteady(&Snapshot::syncTrace);
  return syncRepeats &&
         (ignoresAccesses || (second.full == third.full && isSteady(&Snapshot::accessTrace)));
}

}  // namespace

std::uint64_t workFor(const Snapshot& snapshot) { return 2000 + snapshot.values.size() * 8; }

bool Recurrence::covers(Path& path, bool hasKnownLength) {
  const auto now = std::make_shared<const Snapshot>(takeSnapshot(path, liveness_, session_.terms));
  session_.work += workFor(*now);
  for (const Invariant& invariant : invariants_[now->shape]) {
    const Snapshot& state = invariant.state;
    if (invariant.ignoresAccesses ? state.sync != now->sync : state.full != now->full) continue;
    session_.work += workFor(state);
    if (invariant.pattern.matches(state.values, invariant.bounds, now->values, path.facts))
      return true;
  }

  Visits& visits = path.visits[{path.currentWarp, path.pc()}];
  if (visits.size() > kVisitsBeforeIgnoringAccesses) visits.erase(visits.begin());
  visits.push_back(now);
  const bool ignoresAccesses = visits.size() > kVisitsBeforeIgnoringAccesses && !hasKnownLength;
  for (std::size_t period = 1; 2 * period < visits.size(); ++period) {
    if (!generalise(path, visits, period, ignoresAccesses)) continue;
    hasSkippedKnownTrips_ |= hasKnownLength;
    visits.clear();
  }
  return false;
}

bool Recurrence::generalise(Path& path, const Visits& visits, std::size_t period,
                            bool ignoresAccesses) {
  const auto back = [&](std::size_t periods) {
    return visits[visits.size() - 1 - periods * period].get();
  };
  const std::array states{back(2), back(1), back(0)};
  const auto& [first, second, third] = states;
  if (!isPeriodic(*first, *second, *third, ignoresAccesses)) return false;

  session_.work += workFor(*third) * 4;
  Invariant invariant{Pattern(session_.terms), *third, {}, ignoresAccesses};
  Pattern& pattern = invariant.pattern;
  for (std::size_t at = 0; at < third->values.size(); ++at) {
    Value& general = invariant.state.values[at];
    general = pattern.extrapolate(second->values[at], third->values[at]);
    if (general.isUnknown() || pattern.isWidened(general) ||
        pattern.at(general, -2) == first->values[at])
      continue;
    if (visits.size() < kVisitsBeforeWidening) return false;
    general = pattern.widen(second->values[at], third->values[at]);
  }
  restoreValues(path, liveness_, invariant.state.values);
  carryFacts(path, pattern, states);
  path.machine.restOn("A loop runs for some more trips like its last ones.");
  if (ignoresAccesses) {
    const gpu::Site& site = session_.program.setup.sites[session_.program.steps[path.pc()].site];
    for (const Property property : {Property::RaceFree, Property::InBounds}) {
      session_.log.leaveUndecided(
          property, "the accesses of a loop of unknown length do not repeat", site.span);
    }
  }
  invariant.state = takeSnapshot(path, liveness_, session_.terms);
  invariant.bounds.assign(path.facts.bounds().begin(), path.facts.bounds().end());
  invariants_[invariant.state.shape].push_back(std::move(invariant));
  return true;
}

/// Takes the last period's decisions to hold in every later one. A match checks that they do.
void Recurrence::carryFacts(Path& path, Pattern& pattern,
                            const std::array<const Snapshot*, 3>& states) {
  constexpr int kMostQuestionsPerCondition = 8;
  Terms& terms = session_.terms;
  const Facts actual = path.facts;
  const std::uint64_t now = path.warps[path.currentWarp].barriers;
  // What was loaded in one particular trip is of no use in the others.
  const std::vector<AtomId> live = leavesOf(terms, states[1]->values);
  path.facts.forget([&](const Facts::Bound& bound) {
    const Value term{0, bound.term};
    return !std::ranges::includes(live, leavesOf(terms, {&term, 1}));
  });

  const std::size_t count = states[2]->conditionCount - states[1]->conditionCount;
  if (count != states[1]->conditionCount - states[0]->conditionCount) return;
  for (std::size_t at = states[1]->conditionCount; at < states[2]->conditionCount; ++at) {
    const Value general = pattern.extrapolate(path.conditions[at - count], path.conditions[at]);
    if (pattern.isWidened(general)) continue;
    for (int round = 0; round < kMostQuestionsPerCondition; ++round) {
      const Value open = path.facts.simplify(general);
      if (!open.isSymbolic()) break;
      const Value question = path.facts.nextQuestion(open);
      const std::optional<bool> answer = actual.answer(actual.simplify(pattern.at(question, 0)));
      if (!answer) break;
      path.choices.push_back(*answer ? question : opposite(terms, question));
      path.facts.assume(path.choices.back(), now);
    }
  }
}

}  // namespace causalcheck::ptx
