#include "analysis/aie/execution/execution.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/engine/unmeasured.h"
#include "analysis/aie/execution/fixes.h"
#include "analysis/aie/execution/gathers.h"
#include "analysis/aie/execution/placements.h"
#include "analysis/aie/races/races.h"
#include "analysis/aie/witness/leftovers.h"
#include "analysis/aie/witness/names.h"
#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/analysis/aie/lowering.h"
#include "causalcheck/diag/rules/aie_execution.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

using Verdict = SearchResult::Verdict;

/// The searches that only lead to warnings and advice get this share of the budget.
constexpr std::uint64_t kShareForAdvice = 8;

Budget shareOf(Budget budget) {
  return {budget.states / kShareForAdvice + 1, budget.steps / kShareForAdvice + 1};
}

/// The sizes that have been measured stay, but for the rough figure of the read-ahead.
Slack smaller(Slack slack) {
  constexpr int kLeastReadAhead = 1400;
  slack.otherReceiver = slack.port = slack.cascade = 1;
  slack.readAhead = std::min(slack.readAhead, kLeastReadAhead);
  return slack;
}

Slack larger(Slack slack) {
  constexpr int kLargeQueue = 32;
  constexpr int kMostReadAhead = 1800;
  for (int* size : {&slack.otherReceiver, &slack.port, &slack.cascade}) {
    *size = std::max(*size, kLargeQueue);
  }
  slack.readAhead = std::max(slack.readAhead, kMostReadAhead);
  return slack;
}

bool isError(const Finding& finding) { return finding.severity() == Severity::Error; }

/// Points at a lock for which an agent of the witness competes, the last agent first. The symptom
/// of a stolen turn can lie far from it.
void noteSharedLock(const Network& network, Finding& finding) {
  for (auto step = finding.witness.rbegin(); step != finding.witness.rend(); ++step) {
    for (const LockId id : network.locks.ids()) {
      std::vector<std::string> takers;
      for (const User& user : network.locks[id].users) {
        const Agent& agent = network.agents[user.agent];
        if (user.takes && agent.isChannel()) takers.push_back(fullNameOf(agent));
      }
      if (takers.size() < 2 || std::ranges::count(takers, step->actor) == 0) continue;
      return finding.notes.push_back(
          {network.design->locks[id].span,
           fmt::format("{} acquire this lock, so one can take another's turn", listed(takers))});
    }
  }
}

class EpisodeChecker {
 public:
  EpisodeChecker(const Subject& subject, const Episode& episode, const ExecutionOptions& options,
                 DesignReport& report)
      : subject_(subject),
        episode_(episode),
        options_(options),
        report_(report),
        proof_(prove(episode, options)) {}

  void run() {
    noteAssumptions();
    const SearchResult& result = proof_.result;
    if (result.verdict == Verdict::Undecided) {
      report_.markUndecided(Property::DeadlockFree, result.stop->message, result.stop->span);
    } else if (result.verdict == Verdict::Free) {
      for (Finding& finding : findWordsLeft(proof_.network, proof_.options, result))
        add(std::move(finding));
      checkSecondDispatch();
    } else {
      reportFailure();
    }
    if (result.verdict == Verdict::Free || result.verdict == Verdict::Deadlock) checkSlack();
    checkRaces();
  }

 private:
  /// Adds a finding, unless another episode has had it.
  void add(Finding finding) {
    const Design& design = subject_.lowered;
    if (design.sequences.size() > 1) {
      finding.message += fmt::format(" (in sequence `{}`)", episode_.sequence->name);
      finding.subjects.push_back(episode_.sequence->name);
    }
    if (finding.certainty == Certainty::SomeOrder &&
        design.device->architecture != Architecture::Aie1 &&
        (finding.rule == &kAieDeadlock || finding.rule == &kAieRace)) {
      noteSharedLock(proof_.network, finding);
    }
    const auto isSame = [&](const Finding& other) {
      return other.rule == finding.rule && other.span == finding.span &&
             other.subjects == finding.subjects;
    };
    if (std::ranges::none_of(report_.findings, isSame)) report_.add(std::move(finding));
  }

  void noteAssumptions() {
    const Network& network = proof_.network;
    const Slack& slack = options_.slack;
    for (const std::string& assumption : network.assumptions) report_.assume(assumption);
    if (!network.trees.empty()) {
      report_.assume(fmt::format(
          "The fabric buffers {} words before a core tile's packet receiver, {} before any other, "
          "{} "
          "in an arbiter and {} in a packet port; a shim reads {} words ahead.",
          slack.receiver, slack.otherReceiver, slack.stage, slack.port, slack.readAhead));
    }
    if (!episode_.design->cores.empty()) {
      report_.assume(
          "A core's loop of 2^31 - 1 trips or more never ends, and any other loop "
          "that does not synchronise does.");
    }
    if (network.host) {
      report_.assume(fmt::format(
          "Each sequence runs {} from the loaded state, on buffers that do not "
          "overlap, and waits for room in a full task queue.",
          options_.dispatches == 1 ? "once" : fmt::format("{} times", options_.dispatches)));
    }
  }

  void reportFailure() {
    std::optional<Diagnosis> diagnosis = diagnose(proof_.network, proof_.options, proof_.result);
    if (!diagnosis) {
      return report_.markUndecided(Property::DeadlockFree,
                                   "the search found a hang that its replay did not confirm");
    }
    const auto cureTest = [this](const Design& changed, bool movesHostOps) {
      return cures(changed, movesHostOps);
    };
    const std::optional<Fix> fix =
        episode_.design == &subject_.lowered
            ? findFix(subject_.design, subject_.lowered, diagnosis->suspects, cureTest)
            : std::nullopt;
    if (fix) {
      diagnosis->finding.notes.push_back({fix->span, "checked fix: " + fix->change});
      diagnosis->finding.help = fmt::format(
          "With the checked fix ({}), the design is proved free of deadlock.", fix->change);
    }
    add(std::move(diagnosis->finding));
  }

  bool cures(const Design& changed, bool movesHostOps) const {
    ExecutionOptions options = options_;
    options.budget = shareOf(options.budget);
    const auto isCured = [&](const Design&, const Design& lowered) {
      return std::ranges::all_of(
          episodesOf(lowered, subject_.others, options), [&](const Episode& episode) {
            return prove(episode, options, false).result.verdict == Verdict::Free &&
                   (!movesHostOps ||
                    std::ranges::none_of(findHazards(episode, options).findings, isError));
          });
    };
    Design apart = changed;
    for (Fifo& fifo : apart.fifos) fifo.assumeAdjacent = false;
    const Design lowered = lowerFifos(apart);
    return std::ranges::none_of(checkWellFormed(lowered), isError) && isCured(apart, lowered) &&
           tryOtherPlacements(apart, lowered, isCured).isComplete;
  }

  SearchOptions adviceOptions() const {
    SearchOptions options = proof_.options;
    options.budget = shareOf(options.budget);
    options.classifies = false;
    return options;
  }

  void checkSecondDispatch() {
    if (!proof_.network.host || !episode_.keepsState || options_.dispatches != 1) return;
    SearchOptions options = adviceOptions();
    options.dispatches = 2;
    SearchResult result = search(proof_.network, options);
    if (result.verdict != Verdict::Deadlock && result.verdict != Verdict::Fault) return;
    std::optional<Diagnosis> diagnosis = diagnose(proof_.network, options, result);
    if (!diagnosis) return;
    Finding& finding = diagnosis->finding;
    finding.rule = &kAieSecondDispatch;
    finding.message = "in a second dispatch, " + finding.message;
    finding.help.clear();
    add(std::move(finding));
  }

  void checkSlack() {
    const bool isFree = proof_.result.verdict == Verdict::Free;
    for (const bool withLess : {true, false}) {
      // Without choices, more buffering can only remove deadlocks.
      if (proof_.network.choosers.empty() && withLess != isFree) continue;
      SearchOptions options = adviceOptions();
      options.slack = withLess ? smaller(options.slack) : larger(options.slack);
      options.slack = variedFor(*episode_.design->device, options.slack, withLess);
      if (options.slack == options_.slack || proof_.network.trees.empty()) continue;
      const SearchResult result = search(proof_.network, options);
      if (result.verdict == Verdict::Undecided && isFree)
        report_.assume(std::string(kSlackNotTried));
      if (result.verdict != (isFree ? Verdict::Deadlock : Verdict::Free)) continue;
      std::optional<Diagnosis> hang = isFree
                                          ? diagnose(proof_.network, options, result)
                                          : diagnose(proof_.network, proof_.options, proof_.result);
      if (!hang) continue;
      const Slack& slack = options.slack;
      Finding finding{.rule = &kAieSlackDependent,
                      .certainty = hang->finding.certainty,
                      .span = hang->finding.span,
                      .subjects = hang->finding.subjects};
      finding.message =
          fmt::format("the design {} if the fabric buffers {} where it has not been measured",
                      isFree ? "can hang" : "does not hang", withLess ? "less" : "more");
      finding.assumptions = {
          fmt::format("The other sizes are --slack "
                      "receiver={},stage={},other-receiver={},port={},read-ahead={},cascade={}.",
                      slack.receiver, slack.stage, slack.otherReceiver, slack.port, slack.readAhead,
                      slack.cascade)};
      if (isFree) {
        finding.witness = std::move(hang->finding.witness);
        finding.picture = hang->finding.picture;
      }
      return add(std::move(finding));
    }
  }

  void checkRaces() {
    const SearchResult& result = proof_.result;
    if (!proof_.network.gaps.empty()) {
      return report_.markUndecided(Property::RaceFree, result.stop->message, result.stop->span);
    }
    Hazards hazards = findHazards(episode_, options_);
    const bool hangs = result.verdict == Verdict::Deadlock || result.verdict == Verdict::Fault;
    for (Finding& finding : hazards.findings) {
      const bool repeatsFailure =
          hangs && (finding.rule == &kAieQueueMayOverflow || finding.rule == &kAieLockOverflow);
      if (!repeatsFailure) add(std::move(finding));
    }
    // No budget would prove the accesses of a design that hangs, so this reason goes before others.
    if (hangs) hazards.gap = {"what would follow the hang was not checked", {}};
    if (hazards.gap)
      report_.markUndecided(Property::RaceFree, hazards.gap->reason, hazards.gap->span);
  }

  const Subject& subject_;
  const Episode& episode_;
  const ExecutionOptions& options_;
  DesignReport& report_;
  Proof proof_;
};

}  // namespace

std::vector<Episode> episodesOf(const Design& lowered, std::span<const Design* const> others,
                                const ExecutionOptions& options) {
  if (lowered.sequences.empty()) return {{.design = &lowered}};
  std::vector<const Design*> designs{&lowered};
  designs.insert(designs.end(), others.begin(), others.end());
  std::vector<Episode> episodes;
  for (const Sequence& sequence : lowered.sequences) {
    std::ranges::move(episodesOf(lowered, sequence, designs, options),
                      std::back_inserter(episodes));
  }
  return episodes;
}

Proof prove(const Episode& episode, const ExecutionOptions& options, bool classifies) {
  Proof proof{.network = buildNetwork(episode, options),
              .options = {.slack = options.slack,
                          .budget = options.budget,
                          .dispatches = options.dispatches,
                          .classifies = classifies}};
  SearchOptions trial = proof.options;
  trial.budget = shareOf(trial.budget);
  if (std::optional<Network> relaxed = withoutGatherLocks(proof.network, trial)) {
    Proof relaxedProof{.network = std::move(*relaxed), .options = proof.options};
    relaxedProof.result = search(relaxedProof.network, relaxedProof.options);
    if (relaxedProof.result.verdict == Verdict::Free) return relaxedProof;
  }
  proof.result = search(proof.network, proof.options);
  if (proof.result.stop && proof.result.stop->kind == Stop::Kind::StrayRelease) {
    proof.network = buildNetwork(episode, options, {.ordersAllLocks = true});
    proof.result = search(proof.network, proof.options);
  }
  return proof;
}

void checkExecution(const Subject& subject, const ExecutionOptions& options, DesignReport& report) {
  report.markChecked(Property::DeadlockFree);
  report.markChecked(Property::RaceFree);
  for (const Episode& episode : episodesOf(subject.lowered, subject.others, options)) {
    ExecutionOptions own = options;
    if (!episode.keepsState) own.dispatches = 1;
    EpisodeChecker(subject, episode, own, report).run();
  }
}

}  // namespace causalcheck::aie::engine
