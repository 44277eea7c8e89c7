#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/aie/engine/search.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::aie::engine {

/// Runs the trail of a failed search again, without the search's shortcuts, and folds what each
/// agent did. Only a very long run goes on to stream through and to skip periods.
class Replay : private Observer {
 public:
  Replay(const Network& network, const SearchOptions& options, const SearchResult& result);

  /// The run came to the deadlock or fault that the search found.
  bool isConfirmed() const { return isConfirmed_; }
  /// In the last state of the run.
  const Machine& machine() const { return machine_; }

  /// What `agents` did, with like events folded into one step and the deciding choice marked.
  std::vector<Step> stepsOf(const std::vector<AgentId>& agents) const;
  /// The sum of the amounts, and the number, of an agent's events of one kind.
  std::int64_t amountOf(AgentId agent, Event::Kind kind,
                        std::optional<std::uint32_t> subject = {}) const {
    return sum(agent, kind, subject, 1);
  }
  std::int64_t countOf(AgentId agent, Event::Kind kind) const { return sum(agent, kind, {}, 0); }

 private:
  enum class Stage : std::uint8_t { Before, Deciding, After };
  /// The first of the events that one step stands for.
  struct Fold {
    Event event;
    Stage stage;
  };

  void see(const Event& seen) override;
  std::int64_t sum(AgentId agent, Event::Kind kind, std::optional<std::uint32_t> subject,
                   std::size_t tally) const;
  std::string describeFold(std::size_t fold) const;

  Machine machine_;
  Stage stage_ = Stage::Before;
  std::vector<Fold> folds_;
  std::map<std::tuple<AgentId, Event::Kind, std::uint32_t, Stage>, std::size_t> foldOf_;
  /// For each fold, the number of its events and the sum of their amounts.
  std::vector<std::int64_t> tallies_;
  bool isConfirmed_ = false;
};

}  // namespace causalcheck::aie::engine
