#include <fmt/format.h>

#include "analysis/timeline/passes.h"
#include "causalcheck/diag/rules/timeline.h"

namespace causalcheck::timeline {
namespace {

enum class SignalFault : std::uint8_t { NotAboveInitial, Repeated, Reversed, Unordered };

struct FailingSignal {
  SignalId signal;
  /// The signal that gets in its way, unless that is the initial value.
  SignalId rival;
  std::uint64_t count = 0;
};

/// The first failing signal of each semaphore, for each way to fail.
using FailingSignals = std::map<std::pair<SemaphoreId, SignalFault>, FailingSignal>;

std::string describeSignalFault(const Timeline& timeline, SignalFault fault,
                                FailingSignal failing) {
  const Timepoint& rival = timeline.signals[failing.rival];
  const std::string_view other = timeline.ops[rival.op].name;
  switch (fault) {
    case SignalFault::NotAboveInitial:
      return fmt::format("but it starts at {}", timeline.semaphores[rival.semaphore].initial);
    case SignalFault::Repeated:
      return fmt::format("as `{}` does, so one of them always fails", other);
    case SignalFault::Reversed:
      return fmt::format("always after `{}` has raised it to {}", other, rival.value);
    case SignalFault::Unordered: break;
  }
  return fmt::format("but `{}` can raise it to {} first", other, rival.value);
}

Finding describeFailingSignal(const Precedence& precedence, SignalFault fault,
                              FailingSignal failing) {
  const Timeline& timeline = precedence.timeline();
  const Timepoint& signal = timeline.signals[failing.signal];
  const Semaphore& semaphore = timeline.semaphores[signal.semaphore];
  const std::string_view name = timeline.ops[signal.op].name;
  const bool sometimes = fault == SignalFault::Unordered;
  Finding finding{
      .subjects = namesOf(name, semaphore.name),
      .message = fmt::format("`{}` signals `{}` to {}, {}", name, semaphore.name, signal.value,
                             describeSignalFault(timeline, fault, failing)),
      .label = sometimes ? "can move the semaphore backwards" : "does not raise the semaphore",
      .count = failing.count};
  std::vector<Culprit> culprits;
  const auto addStep = [&](const Timepoint& point) {
    const std::string what = fmt::format("signals `{}` to {}", semaphore.name, point.value);
    culprits.push_back({point.op, what});
    finding.witness.push_back(stepOf(
        timeline, point.op, fmt::format("`{}` {}", timeline.ops[point.op].name, what), point.span));
  };
  if (fault == SignalFault::NotAboveInitial) {
    finding.notes.push_back({semaphore.span, "the semaphore is declared here"});
    finding.help = "Signal a value above the initial one.";
  } else {
    addStep(timeline.signals[failing.rival]);
    finding.subjects.emplace_back(timeline.ops[culprits.front().op].name);
  }
  addStep(signal);
  finding.picture = pictureOf(precedence, "A signal that can fail", culprits);
  return finding;
}

class SignalChecker {
 public:
  explicit SignalChecker(Ordering& ordering)
      : ordering_(ordering), precedence_(ordering.precedence()), timeline_(ordering.timeline()) {}

  SignalOrder run(Findings& findings) {
    result_.unreliable.resize(timeline_.semaphores.size());
    const IdVector<SignalId, std::optional<SignalId>> below = signalsBelow();
    // In submission order, which keeps neighbouring clocks in the cache.
    for (const SignalId signal : timeline_.signals.ids()) check(signal, below[signal]);
    for (const auto& entry : failing_) {
      const Span span = timeline_.signals[entry.second.signal].span;
      if (!result_.firstFault) result_.firstFault = span;
      findings.add(
          kTimelineNonMonotonicSignal, span,
          [&] { return describeFailingSignal(precedence_, entry.first.second, entry.second); },
          entry.first.second == SignalFault::Unordered ? Certainty::SomeOrder : Certainty::Always);
    }
    if (open_) findings.report().markUndecided(open_->property, open_->reason, open_->span);
    return std::move(result_);
  }

 private:
  IdVector<SignalId, std::optional<SignalId>> signalsBelow() const {
    IdVector<SignalId, std::optional<SignalId>> below(timeline_.signals.size());
    for (const SemaphoreId semaphore : timeline_.semaphores.ids()) {
      const std::span<const SignalId> signals = precedence_.signalsOf(semaphore);
      for (std::size_t at = 1; at < signals.size(); ++at) below[signals[at]] = signals[at - 1];
    }
    return below;
  }

  void check(SignalId id, std::optional<SignalId> below) {
    const Timepoint& signal = timeline_.signals[id];
    const std::uint64_t initial = timeline_.semaphores[signal.semaphore].initial;
    if (signal.value <= initial) {
      fail(SignalFault::NotAboveInitial, id, id);
    } else if (below && timeline_.signals[*below].value == signal.value) {
      fail(SignalFault::Repeated, id, *below);
    } else if (below && timeline_.signals[*below].value > initial) {
      checkOrder(*below, id);
    }
  }

  void checkOrder(SignalId lower, SignalId higher) {
    // These are judged on the assumption that the outside waits its turn.
    if (precedence_.outsideRunsAhead() &&
        timeline_.semaphores[timeline_.signals[lower].semaphore].external) {
      return;
    }
    const Event first = precedence_.eventOf(lower);
    const Event second = precedence_.eventOf(higher);
    if (!precedence_.runs(first) || !precedence_.runs(second)) {
      leaveOpen(higher, "the order of signals that lie behind a hang was not checked");
      return;
    }
    try {
      if (first != second && ordering_.reaches(first, second)) return;
      const bool reversed = first != second && ordering_.reaches(second, first);
      fail(reversed ? SignalFault::Reversed : SignalFault::Unordered, lower, higher);
    } catch (const BudgetSpent& spent) {
      leaveOpen(higher, spent.what());
      result_.reliable = false;
    }
  }

  void fail(SignalFault fault, SignalId signal, SignalId rival) {
    const SemaphoreId semaphore = timeline_.signals[signal].semaphore;
    ++failing_.try_emplace({semaphore, fault}, FailingSignal{signal, rival}).first->second.count;
    result_.unreliable[semaphore] = true;
    result_.reliable = false;
  }

  void leaveOpen(SignalId signal, const char* reason) {
    result_.unreliable[timeline_.signals[signal].semaphore] = true;
    if (!open_) open_ = {Property::WellFormed, reason, timeline_.signals[signal].span};
  }

  Ordering& ordering_;
  const Precedence& precedence_;
  const Timeline& timeline_;
  SignalOrder result_;
  FailingSignals failing_;
  std::optional<Undecided> open_;
};

}  // namespace

SignalOrder reportSignalFaults(Ordering& ordering, Findings& findings) {
  return SignalChecker(ordering).run(findings);
}

}  // namespace causalcheck::timeline
