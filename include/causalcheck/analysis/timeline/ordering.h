#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/analysis/timeline/budget.h"
#include "causalcheck/analysis/timeline/chain_clocks.h"
#include "causalcheck/causal/access.h"

namespace causalcheck::timeline {

/// Answers exactly whether one event comes before another.
///
/// For an event on a tracked chain that is one look at a clock. Otherwise it searches from both
/// ends in turn, until one side runs dry, reaches a tracked chain, or meets the other on a chain.
class Ordering {
 public:
  explicit Ordering(const Precedence& precedence);
  Ordering(const Precedence& precedence, ClockWidth width);
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;

  const Precedence& precedence() const { return *precedence_; }
  const Timeline& timeline() const { return precedence_->timeline(); }

  /// True if `earlier` is `later` or comes before it; false if either never runs.
  /// Throws `BudgetSpent`.
  bool reaches(Event earlier, Event later);
  /// True if a path through some third event joins the two. Nothing if `steps` run out first.
  std::optional<bool> reachesIndirectly(Event earlier, Event later, std::uint64_t& steps);
  /// For callers that ask an unbounded number of questions.
  Budget& budget() { return budget_; }

  causal::Stamp stampOf(Event event) const { return clocks_.stampOf(event); }
  /// What an event knows, for the access history. It is valid until the next call.
  causal::Viewpoint viewpointOf(Event event);

 private:
  /// One end of a search. A mark counts only if it is from the current search.
  struct Side {
    struct ChainMark {
      std::uint32_t search = 0;
      causal::Epoch epoch = 0;
    };
    std::vector<std::uint32_t> eventMarks;
    /// How far towards the other end this side has got on each chain.
    std::vector<ChainMark> chainMarks;
    std::vector<Event> reached;
    std::size_t expanded = 0;
    std::span<const Event> neighbours;
  };

  std::optional<bool> search(Event earlier, Event later, bool direct, std::uint64_t& steps);
  void start(Side& side, Event event);
  /// Follows one link. Gives the answer once this side has it.
  template <bool Forward>
  std::optional<bool> step(Event earlier, Event later, bool direct);
  bool viewerKnows(causal::Stamp stamp);

  const Precedence* precedence_;
  ChainClocks clocks_;
  Budget budget_;
  std::uint32_t search_ = 0;
  Side fromEarlier_;
  Side fromLater_;
  /// The ranks of the events on each chain; built when first needed.
  std::optional<Groups<std::uint32_t>> ranksOnChain_;
  Event viewer_ = 0;
  std::vector<causal::Epoch> viewerClock_;
  std::function<bool(causal::Stamp)> viewerKnows_;
};

}  // namespace causalcheck::timeline
