#include "analysis/aie/witness/leftovers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/aie/witness/names.h"
#include "causalcheck/diag/rules/aie_execution.h"
#include "causalcheck/support/text.h"

namespace causalcheck::aie::engine {
namespace {

constexpr std::uint64_t kStepsToRest = 5'000'000;

/// The words that have left their sender for this receiver, and that it has not taken.
std::int64_t wordsOnTheirWay(const Machine& machine, QueueId receiver) {
  const Network& network = machine.network();
  const std::vector<TreeId>& trees = network.queues[receiver].trees;
  std::int64_t words = machine.lengthOf(receiver);
  for (const std::vector<Frame>& frames : machine.state.frames) {
    for (const Frame& frame : frames) {
      if (std::ranges::find(trees, frame.tree) != trees.end()) words += frame.payload;
    }
  }
  return words;
}

std::optional<Finding> leftoverAt(const Machine& machine, QueueId queue, AgentId id) {
  const Agent& reader = machine.network().agents[id];
  Finding finding{.rule = &kAieWordsLeft, .span = reader.span, .subjects = {subjectOf(reader)}};
  if (machine.lengthOf(queue) != 0) {
    finding.message =
        fmt::format("the sequence ends with {} waiting in front of {}",
                    counted(wordsOnTheirWay(machine, queue), "word"), fullNameOf(reader));
    return finding;
  }
  // A descriptor without a release hands nothing over, so it may well stop half way.
  const Transfer* transfer = reader.isChannel() ? machine.transferOf(id) : nullptr;
  if (transfer == nullptr || !transfer->release) return std::nullopt;
  const std::int64_t left = machine.slot(id, ChannelSlots::kWordsLeft);
  if (left == 0 || left == transfer->words) return std::nullopt;
  finding.message =
      fmt::format("the sequence ends with {} of {} in a buffer of {}", transfer->words - left,
                  counted(transfer->words, "word"), fullNameOf(reader));
  return finding;
}

}  // namespace

std::vector<Finding> findWordsLeft(const Network& network, const SearchOptions& options,
                                   const SearchResult& result) {
  Machine machine(network, options.slack, options.dispatches);
  if (result.rest) machine.resume(result.rest->first, result.rest->second);
  if (!result.rest && Runner(machine, kStepsToRest).runToEnd() != Runner::Rest::Quiet) return {};
  if (machine.stop || !machine.hostHasEnded()) return {};
  std::vector<Finding> findings;
  std::set<std::string> reported;
  for (const QueueId queue : network.queues.ids()) {
    const std::optional<AgentId> reader = network.queues[queue].reader;
    if (network.queues[queue].frames || !reader) continue;
    std::optional<Finding> finding = leftoverAt(machine, queue, *reader);
    if (!finding || !reported.insert(finding->subjects.front()).second) continue;
    if (!network.choosers.empty()) finding->certainty = Certainty::SomeOrder;
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace causalcheck::aie::engine
